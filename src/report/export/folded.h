// report/export/folded.h: -folded, a line for each distinct stack, as flame graph tools read it.
#pragma once

#include "report/report.h"

struct error *folded_write(struct report *report, struct buffer *out);
