// cli/cmd/serve.h: stacktop serve, the profiling server.
#pragma once

#include "cli/cmd/command.h"

extern const struct command serve_command;
