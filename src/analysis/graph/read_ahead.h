// analysis/graph/read_ahead.h: loads what the next rows of a report will need.
//
// Rows come by weight, so in a large profile each one's data is a chain of cache misses. Those of
// many rows overlap in a short loop, which they cannot do between the printing of lines. Call these
// with each place in a list; they work once for every so many, and change no result.
#pragma once

#include "analysis/graph/order.h"

enum { READ_AHEAD_ROWS = 32 };

// The totals and names of these vertices, and the first of their calls if `calls` is given.
void read_ahead_vertices(const struct graph *graph, const index_vec *vertices, size_t at,
			 const struct adjacency *calls);

// These edges and their ends.
void read_ahead_edges(const struct graph *graph, struct edge_list edges, size_t at);

// The same for all the graph's edges.
void read_ahead_all_edges(const struct graph *graph, size_t at);
