// cli/cmd/show.h: the main command, which shows profiles as a report, in the shell or on the web.
#pragma once

#include "cli/cmd/commands.h"

struct error *show_run(char **words, struct diag *diag, int *status_out);

// An old flag that stands for -sample_index=TYPE.
struct shorthand {
	const char *name, *sample_type;
	bool is_mean;
};

// NULL past the last.
const struct shorthand *show_shorthand_at(size_t index);
