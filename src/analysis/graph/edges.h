// analysis/graph/edges.h: counts the calls between the vertices of a graph.
#pragma once

#include "analysis/graph/graph.h"

// Replaces the edges by those among the kept vertices. A tree has its edges from the start.
void graph_count_edges(struct graph *graph);

// Only those that start or end at a wanted vertex, which is much faster if these are few.
void graph_count_edges_of(struct graph *graph, const bool *is_wanted);

// For a graph without edges: those that lead to a vertex which is inlined anywhere, or none if no
// such vertex is shown. That is all that the marks "(inline)" need.
void graph_count_edges_to_inlined(struct graph *graph);
