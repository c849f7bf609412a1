// analysis/graph/edge_matrix.h: the fast way to count the edges of a trimmed graph. With few
// vertices, a step takes 16 bits and a matrix finds an edge. count_plainly() in edges.c says what
// the result must be.
#pragma once

#include "analysis/graph/graph.h"
#include "analysis/graph/short_map.h"
#include "base/parallel.h"

// What all threads share.
struct edge_matrix {
	const struct graph *graph;
	struct short_map codes;
	index_vec vertices; // The shown ones, by place.
	size_t width;	    // So many of them, the first, are wanted as callees.
};

// Whether the graph has so few vertices, and the profile so many frames, that it pays.
bool edge_matrix_suits(const struct graph *graph);

// If `is_wanted_callee` is set, by vertex, it counts only the edges to those.
void edge_matrix_init(struct edge_matrix *matrix, const struct graph *graph,
		      const bool *is_wanted_callee);
void edge_matrix_deinit(struct edge_matrix *matrix);

// The edges of the samples that this thread takes, and calls to self too.
edge_vec edge_matrix_count(const struct edge_matrix *matrix, struct parallel_queue *samples);
