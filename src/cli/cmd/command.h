// cli/cmd/command.h: what a subcommand is. cli/cmd/commands.h lists them.
#pragma once

#include "driver/options.h"

enum { STATUS_DONE = 0, STATUS_ALARM = 1, STATUS_ERROR = 2 };

struct command {
	const char *name;
	const char *usage; // What follows "stacktop NAME".
	const char *help;  // One line.
	const struct option_table *options;
	const char *actions; // Optional: the words that may follow its name, with blanks between.
	// `words` are those after the name, up to a NULL. The status is STATUS_DONE unless it is
	// set.
	struct error *(*run)(char **words, struct diag *diag, int *status_out);
	bool takes_command; // So flags after a plain word may be meant for that.
};

// Writes text to standard output, and reports a failure to.
struct error *command_print(struct span text);
