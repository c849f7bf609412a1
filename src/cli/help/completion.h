// cli/help/completion.h: scripts that teach a shell to complete our command line.
#pragma once

#include "base/buffer.h"
#include "base/error.h"

// `shell` is "bash" or "zsh".
struct error *completion_write(const char *shell, struct buffer *out);
