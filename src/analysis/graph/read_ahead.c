#include "analysis/graph/read_ahead.h"

enum { CALLS_EACH = 2, SMALL_GRAPH = 2000 };

static size_t batch_at(const struct graph *graph, size_t at, size_t len)
{
	return at % READ_AHEAD_ROWS || graph->vertices.len < SMALL_GRAPH
		       ? 0
		       : MIN(len - at, READ_AHEAD_ROWS);
}

// Each loop follows one link of the chain.
static void load_vertices(const struct graph *graph, const uint32_t *vertices, size_t count)
{
	for (size_t i = 0; i < count; i++) { // A vertex may lie in two cache lines.
		prefetch(&graph->vertices.items[vertices[i]].flat);
		prefetch(&graph->vertices.items[vertices[i]].node);
	}
	for (size_t i = 0; i < count; i++) {
		prefetch(graph_node(graph, vertices[i]));
		prefetch(&graph->nodes->names[graph->vertices.items[vertices[i]].node]);
	}
	for (size_t i = 0; i < count; i++)
		prefetch(graph_name(graph, vertices[i]).data);
}

static void load_edges(const struct graph *graph, const uint32_t *edges, size_t count)
{
	uint32_t ends[2 * READ_AHEAD_ROWS * CALLS_EACH];
	for (size_t i = 0; i < count; i++) {
		ends[2 * i] = graph->edges.items[edges[i]].caller;
		ends[2 * i + 1] = graph->edges.items[edges[i]].callee;
	}
	load_vertices(graph, ends, 2 * count);
}

void read_ahead_vertices(const struct graph *graph, const index_vec *vertices, size_t at,
			 const struct adjacency *calls)
{
	size_t count = batch_at(graph, at, vertices->len), edge_count = 0;
	load_vertices(graph, vertices->items + at, count);
	uint32_t edges[READ_AHEAD_ROWS * CALLS_EACH];
	for (size_t i = 0; i < count && calls; i++) {
		struct edge_list own = adjacency_of(calls, vertices->items[at + i]);
		for (size_t call = 0; call < MIN(own.len, CALLS_EACH); call++)
			edges[edge_count++] = own.items[call];
	}
	load_edges(graph, edges, edge_count);
}

void read_ahead_edges(const struct graph *graph, struct edge_list edges, size_t at)
{
	if (edges.len > CALLS_EACH)
		load_edges(graph, edges.items + at, batch_at(graph, at, edges.len));
}

void read_ahead_all_edges(const struct graph *graph, size_t at)
{
	uint32_t edges[READ_AHEAD_ROWS];
	size_t count = batch_at(graph, at, graph->edges.len);
	for (size_t i = 0; i < count; i++)
		edges[i] = (uint32_t)(at + i);
	load_edges(graph, edges, count);
}
