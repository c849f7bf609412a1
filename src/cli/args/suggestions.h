// cli/args/suggestions.h: errors for the usual mistakes on a command line, which say what was
// probably meant.
#pragma once

#include "cli/cmd/command.h"

// NULL stands for the main command.
MAKES_ERROR struct error *suggestions_unknown_flag(const struct command *command, struct span name);

// Refuses a word of the main command that would pass for a missing file: a mistyped subcommand, or
// a flag that lost its dash or had it changed by a word processor.
struct error *suggestions_check_words(char **words);
