// report/export/speedscope.h: -speedscope, the stacks as speedscope.app opens them.
#pragma once

#include "report/report.h"

struct error *speedscope_write(struct report *report, struct buffer *out);
