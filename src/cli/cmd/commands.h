// cli/cmd/commands.h: the subcommands.
#pragma once

#include "cli/cmd/command.h"

// NULL past the last.
const struct command *command_at(size_t index);

// NULL for an unknown name.
const struct command *command_named(const char *name);
