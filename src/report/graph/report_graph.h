// report/graph/report_graph.h: the trimmed graph that -top, -tree, -dot and their kin print.
#pragma once

#include "analysis/graph/trim.h"
#include "report/report.h"

enum graph_purpose {
	GRAPH_FOR_TEXT,
	GRAPH_FOR_TOP,	     // Has edges only if they can show that something was inlined.
	GRAPH_FOR_DRAWING,   // Heeds -call_tree, and has tags.
	GRAPH_FOR_CALLGRIND, // Heeds -call_tree, and tells binaries apart.
};

// Do not move it once it is made.
struct report_graph {
	struct node_table nodes;
	struct graph graph;
	struct trim_result trimmed;
	enum graph_purpose purpose;
};

// It also chooses the report's unit, which depends on what is left after trimming.
void report_graph_init(struct report_graph *result, struct report *report,
		       enum graph_purpose purpose);
void report_graph_deinit(struct report_graph *result);

// The legend, with what is shown and what was dropped. Each line ends in a line feed.
void report_graph_add_legend(const struct report_graph *result, struct report *report,
			     struct buffer *out);
