// cli/help/usage.h: the text of -help, and the lists that it shares with the manual page.
#pragma once

#include "cli/cmd/commands.h"

// NULL stands for the main command, and an empty topic for an overview.
struct error *usage_write(const struct command *command, const char *topic, struct buffer *out);

struct term {
	const char *name; // NULL ends a list.
	const char *meaning;
};

extern const struct term usage_environment[], usage_statuses[];
