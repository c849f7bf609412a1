// report/time/perfetto.h: -perfetto, every thread's flame chart as Chrome's trace events.
#pragma once

#include "report/report.h"

struct error *perfetto_write(struct report *report, struct buffer *out);
