// cli/help/manual.h: the manual page, in roff.
#pragma once

#include "base/buffer.h"

void manual_write(struct buffer *out);
