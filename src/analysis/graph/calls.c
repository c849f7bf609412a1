#include "analysis/graph/calls.h"

#include "analysis/graph/edges.h"
#include "analysis/search.h"

static bool is_marked(void *marks, UNUSED struct sample *sample, size_t index)
{
	return ((const bool *)marks)[index];
}

void calls_init(struct calls *calls, struct profile *view, struct node_table *nodes,
		struct measure measure, const index_vec *subjects)
{
	CLEANUP(search_deinit) struct search search;
	search_take_nodes(&search, nodes, subjects);
	search_keep_sampled(&search, nodes, measure);
	profile_retain_samples(view, is_marked, search.samples);

	struct graph *graph = &calls->graph;
	graph_init(graph, nodes, measure, false);
	// In a diff, a function's calls can change while its own sums do not.
	graph->shown.len = 0;
	vec_for_each (node, subjects)
		if (search.nodes[*node])
			vec_push(&graph->shown, *node);
	graph_count_edges_of(graph, search.nodes);
	graph_sort_vertices(graph, ORDER_BY_CUM);
	graph_sort_edges(graph);
	adjacency_init(&calls->callers, graph, INCOMING);
	adjacency_init(&calls->callees, graph, OUTGOING);
}

void calls_deinit(struct calls *calls)
{
	adjacency_deinit(&calls->callers);
	adjacency_deinit(&calls->callees);
	graph_deinit(&calls->graph);
}
