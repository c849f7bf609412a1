// report/text/traces.h: -traces, every sample with its labels and its stack.
#pragma once

#include "report/report.h"

struct error *traces_write(struct report *report, struct buffer *out);
