#include "analysis/graph/calls.h"
#include "report/page/parts.h"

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

struct error *page_write_peek(struct page *page, struct page_subject subject)
{
	CLEANUP(vec_deinit) index_vec found = {0};
	TRY(page_find_nodes(page, subject, &found));
	CLEANUP(calls_deinit) struct calls calls;
	calls_init(&calls, page->report->view, &page->nodes, page->report->measure, &found);

	struct json_writer *json = &page->json;
	int64_t count = 0;
	json_write_open(json, '{');
	json_write_open(json_write_key(json, "entries"), '[');
	vec_for_each (index, &calls.graph.shown) {
		const struct vertex *vertex = &calls.graph.vertices.items[*index];
		if (count++ >= MAX_FUNCTIONS)
			continue;
		json_write_open(json, '{');
		json_write_key(json, "function");
		page_mention(page, vertex->node);
		json_write_integer(json_write_key(json, "flat"), weight_value(vertex->flat));
		json_write_integer(json_write_key(json, "cum"), weight_value(vertex->cum));
		write_calls(page, "callers", &calls.graph, &calls.callers, *index);
		write_calls(page, "callees", &calls.graph, &calls.callees, *index);
		json_write_close(json, '}');
	}
	json_write_close(json, ']');
	json_write_integer(json_write_key(json, "count"), count);
	json_write_close(json, '}');
	return NULL;
}
