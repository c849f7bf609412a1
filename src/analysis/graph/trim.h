// analysis/graph/trim.h: cuts a graph down to what is worth showing, and sorts it.
#pragma once

#include "analysis/graph/order.h"
#include "analysis/graph/tags.h"

// Of each kind, this many tags are drawn beside a vertex. They count against the limit of vertices.
enum { MAX_DRAWN_TAGS = 4 };

struct trim_rules {
	double node_fraction, edge_fraction; // Of the sum of the flat values.
	int64_t max_vertices;		     // 0 or less means all.
	bool drops_negative;
	bool needs_only_inlining; // Of the edges.
	enum vertex_order order;  // By interest it is for drawing: it gets tags, and fewer edges.
	struct scale tag_scale;
};

struct trim_result {
	size_t dropped_vertices, dropped_edges; // By the fractions.
	size_t candidates;			// What the fractions left for max_vertices to cut.
	struct graph_tags tags;
};

// It leaves the vertices and the edges counted and sorted. Release the tags of the result.
void graph_trim(struct graph *graph, const struct trim_rules *rules, struct trim_result *result);
