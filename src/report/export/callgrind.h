// report/export/callgrind.h: -callgrind, the graph as KCachegrind reads it.
#pragma once

#include "report/report.h"

struct error *callgrind_write(struct report *report, struct buffer *out);
