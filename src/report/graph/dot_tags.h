// report/graph/dot_tags.h: the small boxes for labels and sizes that hang from a vertex in -dot.
#pragma once

#include "report/graph/report_graph.h"

// `box` is the vertex's name in the output. An inner vertex shows flat values and a leaf cum ones.
// Returns whether anything was drawn.
bool dot_tags_add(struct report *report, struct buffer *out, const struct graph_tags *tags,
		  uint32_t vertex, const char *box, bool is_inner);
