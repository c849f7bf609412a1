// cli/record.h: stacktop record, which samples a process or a command into a file.
#pragma once

#include "cli/commands.h"

extern const struct command record_command;
