// target/launch.h: starts a command that is to be recorded.
#pragma once

#include <sys/types.h>

#include "base/error.h"

// Starts it as a child, sought on PATH, but only if it can be recorded. The caller waits for it,
// and must have no other threads yet.
struct error *launch_command(const char *const *argv, pid_t *pid_out);
