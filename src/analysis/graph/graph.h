// analysis/graph/graph.h: flat and cum totals, and the calls between the things that have them.
//
// A graph has a vertex for each node. A call tree has one for each path from a root. Totals are
// counted first, so that edges need only be counted among the vertices that survive trimming.
#pragma once

#include "analysis/measure.h"
#include "analysis/nodes.h"

struct vertex {
	struct weight flat, cum; // A sample counts once, however deep it recurses.
	uint32_t node;
};

struct edge {
	uint32_t caller, callee; // Vertices. They are never the same.
	struct weight weight;
	uint32_t last_sample;
	bool is_inlined;  // In every sample.
	bool is_residual; // In some sample it passes over vertices that were trimmed.
};

typedef VEC(struct edge) edge_vec;

// A key for base/sort.h: by caller, then by callee.
static inline uint64_t edge_ends(const void *item, UNUSED void *context)
{
	const struct edge *edge = item;
	return number_pair(edge->caller, edge->callee);
}

struct graph {
	const struct profile *profile;
	struct node_table *nodes;
	struct measure measure;
	bool is_tree;

	VEC(struct vertex) vertices;
	// The vertices to show, in order. An edge can lead to one that is not among them, if its
	// total came to zero or was negative and nothing has been trimmed.
	index_vec shown;
	edge_vec edges;

	// Once trimmed: by vertex, whether it is part of the graph at all. Else NULL.
	bool *is_kept;
	// In a tree: the children that do not directly follow their parent, by parent and node, and
	// each vertex's parent or NO_INDEX.
	struct number_map children;
	index_vec parents;
};

// Counts the totals, and shows every vertex that has any. The table must outlive the graph.
void graph_init(struct graph *graph, struct node_table *nodes, struct measure measure,
		bool is_tree);
void graph_deinit(struct graph *graph);

// How many threads should share a pass over the samples, and how many each takes at a time.
size_t graph_thread_count(const struct graph *graph);
enum { GRAPH_SLICE_SAMPLES = 2048 };

// Removes the shown vertices after the first `count`. In a tree their children move up; in a graph
// the edges must then be counted again.
void graph_keep_first(struct graph *graph, size_t count);

// Removes the edges for which `is_removed` is set, by index.
void graph_remove_edges(struct graph *graph, const bool *is_removed);

// Replaces the content of `path` by the steps to the sample's vertices, trimmed or not.
void graph_path(const struct graph *graph, const struct sample *sample, path_vec *path);

static inline const struct node *graph_node(const struct graph *graph, uint32_t vertex)
{
	return &graph->nodes->nodes.items[graph->vertices.items[vertex].node];
}

static inline struct span graph_name(const struct graph *graph, uint32_t vertex)
{
	return node_table_name(graph->nodes, graph->vertices.items[vertex].node);
}
