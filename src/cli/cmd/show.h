// cli/cmd/show.h: the main command, which shows profiles as a report, in the shell or on the web.
#pragma once

#include "cli/cmd/command.h"

struct error *show_run(char **words, struct diag *diag, int *status_out);
