// report/export/flamegraph.h: -flamegraph, one SVG file with zoom and search.
#pragma once

#include "report/report.h"

struct error *flamegraph_write(struct report *report, struct buffer *out);
