#include "report/text/tree.h"

#include "analysis/graph/read_ahead.h"
#include "base/utf8.h"
#include "report/text/top.h"
#include "transform/near_misses.h"

enum { CALL_COLUMNS = 50 };

static const char rule[] =
	"----------------------------------------------------------+-------------\n";

static void add_calls(struct report *report, struct buffer *out, const struct graph *graph,
		      const struct adjacency *adjacency, uint32_t vertex)
{
	struct edge_list edges = adjacency_of(adjacency, vertex);
	vec_for_each (index, &edges) {
		read_ahead_edges(graph, edges, (size_t)(index - edges.items));
		const struct edge *edge = &graph->edges.items[*index];
		// pprof: calls are not divided for -mean, though the cum that they are a share of
		// is.
		utf8_add_right_aligned(out, report_value(report, edge->weight.sum), CALL_COLUMNS);
		buffer_add_char(out, ' ');
		report_add_share_column(out, edge->weight.sum,
					weight_value(graph->vertices.items[vertex].cum));
		buffer_add_string(out, " |   ");
		buffer_add(out,
			   graph_name(graph, edge->caller == vertex ? edge->callee : edge->caller));
		buffer_add_string(out, edge->is_inlined ? " (inline)\n" : "\n");
	}
}

struct error *tree_write(struct report *report, struct buffer *out)
{
	CLEANUP(report_graph_deinit) struct report_graph result;
	report_graph_init(&result, report, GRAPH_FOR_TEXT);
	const struct graph *graph = &result.graph;

	CLEANUP(vec_deinit) index_vec chosen = {0};
	for (size_t i = 0; i < graph->shown.len; i++) {
		read_ahead_vertices(graph, &graph->shown, i, NULL);
		uint32_t vertex = graph->shown.items[i];
		if (!report->pattern || regex_search(report->pattern, graph_name(graph, vertex)))
			vec_push(&chosen, vertex);
	}
	if (report->pattern && chosen.len == 0) {
		AUTO_FREE char *advice = near_miss_function(report->view, report->pattern_text);
		return error_new("no function matches %s%s", report->pattern_text, advice);
	}

	CLEANUP(adjacency_deinit) struct adjacency callers;
	CLEANUP(adjacency_deinit) struct adjacency callees;
	adjacency_init(&callers, graph, INCOMING);
	adjacency_init(&callees, graph, OUTGOING);

	report_graph_add_legend(&result, report, out);
	buffer_add_string(out, rule);
	buffer_add_string(
		out,
		"      flat  flat%   sum%        cum   cum%   calls calls% + context \t \t \n");
	int64_t running_sum = 0;
	vec_for_each (vertex, &chosen) {
		read_ahead_vertices(graph, &chosen, (size_t)(vertex - chosen.items), &callers);
		read_ahead_vertices(graph, &chosen, (size_t)(vertex - chosen.items), &callees);
		buffer_add_string(out, rule);
		add_calls(report, out, graph, &callers, *vertex);
		top_add_columns(report, out, &graph->vertices.items[*vertex], &running_sum);
		buffer_add_string(out, "                | ");
		buffer_add(out, graph_name(graph, *vertex));
		buffer_add_char(out, '\n');
		add_calls(report, out, graph, &callees, *vertex);
	}
	if (chosen.len)
		buffer_add_string(out, rule);
	return NULL;
}
