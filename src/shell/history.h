// shell/history.h: the file of past commands, a line each. Several shells may add to it at once.
#pragma once

#include "base/file.h"

enum { HISTORY_LINES = 1000 };

// The newest commands, oldest first. There are none if the file cannot be read.
string_vec history_read(void);

// Without a home folder it does nothing.
struct error *history_append(struct span line);
