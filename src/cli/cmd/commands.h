// cli/cmd/commands.h: the subcommands, and the main command that has no name.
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
};

// The subcommands; NULL past the last.
const struct command *command_at(size_t index);

// NULL for an unknown name.
const struct command *command_named(const char *name);

// Prints the usage and the options of a subcommand, as -help does.
struct error *command_print_help(const struct command *command);

// Writes text to standard output, and reports a failure to.
struct error *command_print(struct span text);
