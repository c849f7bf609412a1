// shell/shell.h: the interactive shell.
#pragma once

#include "driver/options.h"

// Runs commands from standard input until it ends or the user quits. A command that fails is
// reported to `diag` and ends nothing.
struct error *shell_run(const struct profile *profile, const struct options *options,
			struct diag *diag);
