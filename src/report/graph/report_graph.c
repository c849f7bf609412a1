#include "report/graph/report_graph.h"

#include "report/legend.h"

static int64_t smallest_value(const struct graph *graph)
{
	uint64_t smallest = 0;
	vec_for_each (index, &graph->shown) {
		const struct vertex *vertex = &graph->vertices.items[*index];
		int64_t flat = weight_value(vertex->flat);
		uint64_t size = magnitude(flat ? flat : weight_value(vertex->cum));
		if (size && (smallest == 0 || size < smallest))
			smallest = size;
	}
	return (int64_t)smallest;
}

void report_graph_init(struct report_graph *result, struct report *report,
		       enum graph_purpose purpose)
{
	const struct report_settings *settings = &report->settings;
	struct profile *view = report->view;
	result->purpose = purpose;

	struct node_detail detail = report_node_detail(report);
	detail.has_objects = purpose == GRAPH_FOR_CALLGRIND;
	node_table_init(&result->nodes, view, &detail);
	graph_init(&result->graph, &result->nodes, report->measure,
		   settings->call_tree && purpose != GRAPH_FOR_TEXT && purpose != GRAPH_FOR_TOP);

	str_id size_unit =
		label_units_get(&report->label_units, profile_intern(view, SPAN("bytes")));
	struct trim_rules rules = {
		.node_fraction = settings->nodefraction,
		.edge_fraction = settings->edgefraction,
		.max_vertices = settings->nodecount,
		.drops_negative = settings->drop_negative,
		.needs_only_inlining = purpose == GRAPH_FOR_TOP,
		.order = purpose == GRAPH_FOR_DRAWING ? ORDER_BY_INTEREST
			 : settings->sort == SORT_CUM ? ORDER_BY_CUM
						      : ORDER_BY_FLAT,
		.tag_scale = scale_between(profile_text(view, size_unit), report->output_unit),
	};
	graph_trim(&result->graph, &rules, &result->trimmed);
	if (result->graph.shown.len)
		report_choose_unit(report, smallest_value(&result->graph),
				   purpose != GRAPH_FOR_CALLGRIND);
}

void report_graph_deinit(struct report_graph *result)
{
	graph_tags_deinit(&result->trimmed.tags);
	graph_deinit(&result->graph);
	node_table_deinit(&result->nodes);
}

// pprof: the cut was a fraction of what the filters left, but is stated as one of the total.
static void add_dropped(struct report *report, struct buffer *out, size_t count, const char *noun,
			const char *criterion, double fraction)
{
	if (count == 0)
		return;
	buffer_printf(out, "Dropped %zu %s%s (%s <= ", count, noun, count > 1 ? "s" : "",
		      criterion);
	int64_t cutoff = (int64_t)magnitude(number_truncate((double)report->total * fraction));
	buffer_add(out, report_value(report, cutoff));
	buffer_add_string(out, ")\n");
}

void report_graph_add_legend(const struct report_graph *result, struct report *report,
			     struct buffer *out)
{
	const struct graph *graph = &result->graph;
	const struct trim_result *trimmed = &result->trimmed;
	bool is_drawn = result->purpose == GRAPH_FOR_DRAWING;
	if (is_drawn || !report->settings.compact_labels)
		legend_add_profile(report, out);
	legend_add_filters(report, out);

	int64_t shown = 0;
	vec_for_each (vertex, &graph->shown)
		shown = wrapping_add(shown, weight_value(graph->vertices.items[*vertex].flat));
	buffer_add_string(out, "Showing nodes accounting for ");
	buffer_add(out, report_value(report, shown));
	buffer_printf(out, ", %s of ", number_percentage(shown, report->total).text);
	buffer_add(out, report_value(report, report->total));
	buffer_add_string(out, " total\n");
	if (report->total == 0)
		return;

	add_dropped(report, out, trimmed->dropped_vertices, "node", "cum",
		    report->settings.nodefraction);
	if (is_drawn)
		add_dropped(report, out, trimmed->dropped_edges, "edge", "freq",
			    report->settings.edgefraction);
	if (graph->shown.len && graph->shown.len < trimmed->candidates)
		buffer_printf(out, "Showing top %zu nodes out of %zu\n", graph->shown.len,
			      trimmed->candidates);
}
