// cli/usage.h: the text of -help.
#pragma once

#include "base/buffer.h"

void usage_write(struct buffer *out);
