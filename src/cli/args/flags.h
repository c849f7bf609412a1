// cli/args/flags.h: the words of a command line, read as Go programs read them.
//
// -x and --x are the same. A value comes as -x=v or -x v, but a boolean's only as -x=false.
// Unlike in Go, flags may follow other arguments. After a lone --, nothing is a flag.
#pragma once

#include "base/file.h"
#include "driver/options.h"

struct flag {
	struct span name;
	const char *value; // NULL if the word has no "=".
};

struct flag_parser {
	const struct option_table *table;
	void *target; // The struct that the table describes.
	// Optional: takes the flags that the table lacks. It sets `is_known_out` for one that it
	// knows.
	struct error *(*take_other)(struct flag_parser *parser, struct flag flag,
				    bool *is_known_out);
	void *context;

	char **rest;		// The words not yet read, up to a NULL.
	text_list arguments;	// Those that are no flags. They are borrowed from the command line.
	size_t before_dashes;	// How many of them came before a lone --; all, if there is none.
	text_list choices;	// Those made so far, to tell when two conflict.
	struct flag last_split; // The last flag that took the next word as its value.
	string_vec piped_values; // The target borrows these, so it must not outlive the parser.
};

// Call flag_parser_deinit() whether or not this fails.
struct error *flags_parse(struct flag_parser *parser, char **words);
void flag_parser_deinit(struct flag_parser *parser);

// For take_other(). The first takes the next word if the flag has no value of its own.
struct error *flags_take_value(struct flag_parser *parser, struct flag flag,
			       const char **value_out);
struct error *flags_take_bool(struct flag flag, bool *value_out);
