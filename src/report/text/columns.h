// report/text/columns.h: lines up text that has tabs in it.
#pragma once

#include "base/buffer.h"

// A tab ends a cell. The cells that stand one above the other in neighbouring lines are aligned
// right, with at least one blank before them. What follows a line's last tab is left as it is.
void columns_align_right(struct buffer *out, struct span text);
