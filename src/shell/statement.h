// shell/statement.h: what one line of input asks for. Parsing has no effects.
#pragma once

#include "driver/options.h"
#include "report/registry.h"

enum statement_kind {
	STATEMENT_NOTHING,
	STATEMENT_REPORT,
	STATEMENT_SET,
	STATEMENT_SELECT_SAMPLE_TYPE,
	STATEMENT_CLEAR_FILTERS,
	STATEMENT_LIST_OPTIONS,
	STATEMENT_HELP,
	STATEMENT_QUIT,
};

// What the words after a report's name ask for. They hold for that report only.
struct report_words {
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
struct statement {
	enum statement_kind kind;
	struct report_words report;
	const struct option *option; // To set.
	char *text;		     // The value to set, the sample type, or the topic of help.
	const char *mean;	     // If not NULL, a sample type comes with this value of `mean`.
};

void statement_deinit(struct statement *statement);

// The profile gives the names of the sample types, which are commands too.
// The caller passes a statement of all zeros, and deinitializes it even after an error.
struct error *statement_parse(struct span line, const struct profile *profile,
			      struct statement *statement);

// The option that `name` is, or is a choice of; else NULL.
const struct option *statement_option_meant_by(struct span name);

// The commands that are neither reports nor options.
struct builtin {
	const char *name;
	enum statement_kind kind;
	const char *help; // NULL for another name of the one before.
};

// NULL past the last.
const struct builtin *statement_builtin_at(size_t index);
