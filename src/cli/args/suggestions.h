// cli/args/suggestions.h: errors for the usual slips on a command line, which say what was probably
// meant.
#pragma once

#include "driver/options.h"

// `table` is that of the command that was given the flag.
MAKES_ERROR struct error *suggestions_unknown_flag(const struct option_table *table,
						   struct span name);

// Refuses a word of the main command that would pass for a missing file: a mistyped subcommand, or
// a flag that lost its dash or had it changed by a word processor.
struct error *suggestions_check_words(char **words);
