// report/text/top.h: -top, a row for each node.
#pragma once

#include "report/graph/report_graph.h"

struct error *top_write(struct report *report, struct buffer *out);

// The five numeric columns of a row. It adds the row's flat value to `running_sum`.
void top_add_columns(struct report *report, struct buffer *out, const struct vertex *vertex,
		     int64_t *running_sum);

// "inline" if every call that is left was inlined, "partial-inline" if some were, or else NULL.
const char *top_inlining(const struct graph *graph, struct edge_list incoming);
