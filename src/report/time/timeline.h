// report/time/timeline.h: -timeline, a line for each thread, pool or process as time goes by.
#pragma once

#include "report/report.h"

struct error *timeline_write(struct report *report, struct buffer *out);
