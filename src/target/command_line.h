// target/command_line.h: what a process was started as, less whatever may be a secret.
#pragma once

#include <sys/types.h>

#include "base/buffer.h"

// Replaces the content of `raw` by the start of its arguments, each with a NUL after it. They are
// empty in the middle of an exec, and once the process is ending.
void command_line_read(pid_t pid, struct buffer *raw);

// Appends the program's base name or the title that it has given itself, and then the arguments
// that name files which exist.
void command_line_describe(pid_t pid, struct span raw, struct buffer *out);
