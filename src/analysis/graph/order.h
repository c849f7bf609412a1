// analysis/graph/order.h: the order of a graph's vertices and edges. Every tie is broken.
#pragma once

#include "analysis/graph/graph.h"

enum vertex_order {
	ORDER_BY_FLAT,
	ORDER_BY_CUM,
	// Favours the vertices where paths meet or part, which are those worth drawing.
	// It needs the edges.
	ORDER_BY_INTEREST,
};

void graph_sort_vertices(struct graph *graph, enum vertex_order order);

// Heaviest first. A tree cannot be trimmed afterwards.
void graph_sort_edges(struct graph *graph);

// For each vertex, its incoming or its outgoing edges, in the graph's order.
struct adjacency {
	uint32_t *ends;
	uint32_t *edges;
};

enum direction { INCOMING, OUTGOING };

// It is valid until the edges change.
void adjacency_init(struct adjacency *adjacency, const struct graph *graph,
		    enum direction direction);
void adjacency_deinit(struct adjacency *adjacency);

struct edge_list {
	const uint32_t *items;
	size_t len;
};

static inline struct edge_list adjacency_of(const struct adjacency *adjacency, uint32_t vertex)
{
	uint32_t first = vertex ? adjacency->ends[vertex - 1] : 0;
	return (struct edge_list){adjacency->edges + first, adjacency->ends[vertex] - first};
}
