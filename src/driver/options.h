// driver/options.h: every option there is. Flags, shell variables, URL parameters, help and
// completion all come from one table.
#pragma once

#include "report/settings.h"
#include "source/source.h"
#include "symbolize/symbolize.h"

// Plain data: a copy can be changed for one command. It borrows its strings, and only flags fill
// its lists.
struct options {
	struct report_settings report;
	const char *output;
	bool tui;

	// What to load.
	text_list base, diff_base;
	bool normalize;
	bool labels_runs;	     // For a report that tells the sources of a side apart.
	bool warns_briefly;	     // For one text report on a terminal, of a saved profile.
	text_list binaries, sources; // The words that are no flags; borrowed.
	const char *buildid, *add_comment, *symbolize, *symbolize_skip;
	struct source_settings source;

	// The web interface.
	const char *http, *http_auth;
	text_list http_hosts;
	bool no_browser;
};

enum option_type {
	OPTION_BOOL,
	OPTION_INTEGER,
	OPTION_REAL,
	OPTION_SIZE, // Bytes, with an optional unit: 8MB.
	OPTION_TEXT,
	OPTION_LIST,   // Each use adds a text.
	OPTION_CHOICE, // An enum. Each choice is also a flag of its own, such as -cum.
};

struct option_choice {
	const char *name; // NULL ends a list.
	int value;
	const char *help;
};

struct option {
	const char *name;
	enum option_type type;
	size_t offset;		// In the struct that the table describes.
	const char *value_name; // As in -focus=REGEX.
	const char *help;	// One line.
	const char *group;	// Its heading in the help.
	const struct option_choice *choices;
	bool is_variable;	   // It can be changed after loading, in the shell.
	const char *url_parameter; // Its name in the web interface, if it has one.
	bool is_saved;		   // It is part of a saved configuration.
};

struct option_table {
	const struct option *items;
	size_t len;
};

// Describes struct options. Subcommands have tables and structs of their own.
extern const struct option_table options_table;

struct options options_default(void);

// Frees the lists, so it is not for copies.
void options_deinit(struct options *target);

// NULL for an unknown name.
const struct option *option_named(const struct option_table *table, struct span name);

// The option that has a choice of this name, such as "cum" or "lines", or NULL.
const struct option *option_with_choice(const struct option_table *table, struct span choice);

// Parses `value` into the struct at `target`, which may keep the pointer.
// Booleans take true, t, yes, y, 1 and their opposites; "" is true. The error names the option.
struct error *option_set(const struct option *option, void *target, const char *value);

// Appends the value as option_set() takes it, and as pprof prints it. An unset choice is "".
void option_format(const struct option *option, const void *target, struct buffer *out);

// Returns false for a text that is no boolean.
bool option_parse_bool(const char *text, bool *value_out);

// A time range is cut after loading, so the report has to apply -normalize to it.
static inline struct report_settings options_for_report(const struct options *options)
{
	struct report_settings settings = options->report;
	settings.times.normalizes = options->normalize;
	settings.filters.skips_nameless = symbolize_is_off(options->symbolize);
	return settings;
}
