// cli/cmd/record.h: stacktop record, which samples a process or a command into a file.
#pragma once

#include "cli/cmd/command.h"

extern const struct command record_command;
