#include "analysis/graph/edges.h"
#include "analysis/graph/order.h"
#include "report/page/parts.h"
#include "report/page/search.h"

enum { MAX_FUNCTIONS = 50 };

static void write_calls(struct page *page, const char *key, const struct graph *graph,
			const struct adjacency *adjacency, uint32_t vertex)
{
	struct json_writer *json = &page->json;
	struct edge_list edges = adjacency_of(adjacency, vertex);
	json_write_open(json_write_key(json, key), '[');
	vec_for_each (index, &edges) {
		const struct edge *edge = &graph->edges.items[*index];
		json_write_open(json, '[');
		page_mention(page, edge->caller == vertex ? edge->callee : edge->caller);
		json_write_integer(json, weight_value(edge->weight));
		json_write_bool(json, edge->is_inlined);
		json_write_close(json, ']');
	}
	json_write_close(json, ']');
}

static bool is_marked(void *marks, UNUSED struct sample *sample, size_t index)
{
	return ((const bool *)marks)[index];
}

struct error *page_write_peek(struct page *page, struct page_subject subject)
{
	CLEANUP(vec_deinit) index_vec found = {0};
	TRY(page_find_nodes(page, subject, &found));
	CLEANUP(search_deinit) struct search search;
	search_take_nodes(&search, &page->nodes, &found);
	search_keep_sampled(&search, &page->nodes, page->report->measure);
	const bool *is_found = search.nodes;
	// Counting calls is slow, and the other samples have none that will be shown.
	profile_retain_samples(page->report->view, is_marked, search.samples);

	CLEANUP(graph_deinit) struct graph graph;
	graph_init(&graph, &page->nodes, page->report->measure, false);
	// In a diff, a function's calls can change while its own sums do not.
	vec_for_each (node, &found) {
		const struct vertex *vertex = &graph.vertices.items[*node];
		if (is_found[*node] && !vertex->flat.sum && !vertex->cum.sum)
			vec_push(&graph.shown, *node);
	}
	graph_count_edges(&graph);
	graph_sort_vertices(&graph, ORDER_BY_CUM);
	graph_sort_edges(&graph);
	CLEANUP(adjacency_deinit) struct adjacency callers;
	CLEANUP(adjacency_deinit) struct adjacency callees;
	adjacency_init(&callers, &graph, INCOMING);
	adjacency_init(&callees, &graph, OUTGOING);

	struct json_writer *json = &page->json;
	int64_t count = 0;
	json_write_open(json, '{');
	json_write_open(json_write_key(json, "entries"), '[');
	vec_for_each (index, &graph.shown) {
		const struct vertex *vertex = &graph.vertices.items[*index];
		if (!is_found[vertex->node] || count++ >= MAX_FUNCTIONS)
			continue;
		json_write_open(json, '{');
		json_write_key(json, "function");
		page_mention(page, vertex->node);
		json_write_integer(json_write_key(json, "flat"), weight_value(vertex->flat));
		json_write_integer(json_write_key(json, "cum"), weight_value(vertex->cum));
		write_calls(page, "callers", &graph, &callers, *index);
		write_calls(page, "callees", &graph, &callees, *index);
		json_write_close(json, '}');
	}
	json_write_close(json, ']');
	json_write_integer(json_write_key(json, "count"), count);
	json_write_close(json, '}');
	return NULL;
}
