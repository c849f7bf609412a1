#include "report/text/top.h"

void top_add_columns(struct report *report, struct buffer *out, const struct vertex *vertex,
		     int64_t *running_sum)
{
	int64_t flat = weight_value(vertex->flat), cum = weight_value(vertex->cum);
	*running_sum = wrapping_add(*running_sum, flat);
	report_add_value_column(report, out, flat);
	buffer_add_char(out, ' ');
	report_add_share_column(out, flat, report->total);
	buffer_add_char(out, ' ');
	report_add_share_column(out, *running_sum, report->total);
	buffer_add_char(out, ' ');
	report_add_value_column(report, out, cum);
	buffer_add_char(out, ' ');
	report_add_share_column(out, cum, report->total);
}

const char *top_inlining(const struct graph *graph, struct edge_list incoming)
{
	size_t inlined = 0;
	vec_for_each (edge, &incoming)
		inlined += graph->edges.items[*edge].is_inlined;
	return inlined == 0 ? NULL : inlined == incoming.len ? "inline" : "partial-inline";
}

struct error *top_write(struct report *report, struct buffer *out)
{
	CLEANUP(report_graph_deinit) struct report_graph result;
	report_graph_init(&result, report, GRAPH_FOR_TOP);
	const struct graph *graph = &result.graph;
	CLEANUP(adjacency_deinit) struct adjacency callers;
	adjacency_init(&callers, graph, INCOMING);

	report_graph_add_legend(&result, report, out);
	buffer_add_string(out, "      flat  flat%   sum%        cum   cum%\n");
	int64_t running_sum = 0;
	vec_for_each (vertex, &graph->shown) {
		top_add_columns(report, out, &graph->vertices.items[*vertex], &running_sum);
		buffer_add_string(out, "  ");
		buffer_add(out, graph_name(graph, *vertex));
		const char *inlining = top_inlining(graph, adjacency_of(&callers, *vertex));
		if (inlining)
			buffer_printf(out, " (%s)", inlining);
		buffer_add_char(out, '\n');
	}
	return NULL;
}
