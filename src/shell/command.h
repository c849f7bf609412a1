// shell/command.h: what one line of input asks for. Parsing has no effects.
#pragma once

#include "driver/options.h"
#include "report/table.h"

enum command_kind {
	COMMAND_NOTHING,
	COMMAND_REPORT,
	COMMAND_SET,
	COMMAND_SELECT_SAMPLE_TYPE,
	COMMAND_CLEAR_FILTERS,
	COMMAND_LIST_OPTIONS,
	COMMAND_HELP,
	COMMAND_QUIT,
};

// What the words after a report's name ask for. They hold for that report only.
struct report_command {
	const struct report_type *type;
	char *pattern;	    // Set if the type takes one.
	char *focus;	    // The strings from here on are NULL if they were not given.
	char *ignore;	    // For `tags`, these two select by label.
	char *output;	    // After ">".
	char *pipe_command; // After "|".
	bool sorts_by_cum, has_count;
	int64_t count;
};

// It owns its strings. All zeros asks for nothing.
struct command {
	enum command_kind kind;
	struct report_command report;
	const struct option *option; // To set.
	char *text;		     // The value to set, the sample type, or the topic of help.
	const char *mean;	     // If not NULL, a sample type comes with this value of `mean`.
};

void command_deinit(struct command *command);

// The profile gives the names of the sample types, which are commands too.
// The caller passes a command of all zeros, and deinitializes it even after an error.
struct error *command_parse(struct span line, const struct profile *profile,
			    struct command *command);

// The option that `name` is, or is a choice of; else NULL.
const struct option *command_option_meant_by(struct span name);

// The commands that are neither reports nor options.
struct builtin {
	const char *name;
	enum command_kind kind;
	const char *help; // NULL for another name of the one before.
};

// NULL past the last.
const struct builtin *command_builtin_at(size_t index);
