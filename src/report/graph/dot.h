// report/graph/dot.h: -dot, the graph in the language of Graphviz.
#pragma once

#include "report/report.h"

struct error *dot_write(struct report *report, struct buffer *out);
