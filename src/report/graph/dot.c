#include "report/graph/dot.h"

#include <math.h>
#include <stdio.h>

#include "analysis/graph/read_ahead.h"
#include "analysis/names/short_name.h"
#include "base/path.h"
#include "codec/dot.h"
#include "report/graph/dot_tags.h"
#include "report/legend.h"

enum { SMALLEST_FONT = 8, FONT_GROWTH = 16 };

struct drawer {
	struct report *report;
	const struct graph *graph;
	struct buffer *out;
	uint32_t *numbers; // By vertex; 0 for one that is not shown.
	bool *has_tags;	   // By vertex.
	double largest_flat;
};

static void add_value(struct drawer *drawer, int64_t value)
{
	dot_add_escaped(drawer->out, report_value(drawer->report, value));
}

static void add_value_and_share(struct drawer *drawer, int64_t value)
{
	add_value(drawer, value);
	buffer_printf(drawer->out, " (%s)", number_percentage(value, drawer->report->total).text);
}

static unsigned colour_byte(double intensity)
{
	return (uint8_t)number_truncate(intensity * 255);
}

// From grey at 0 to red for the whole total, or green for its opposite.
static void add_colour(struct drawer *drawer, const char *attribute, int64_t value,
		       double saturation, double brightness)
{
	double share = (double)value / (double)magnitude(drawer->report->total);
	double size = fabs(share) > 1 ? 1 : fabs(share);
	if (size < 0.2)
		saturation *= size / 0.2;
	// The power spreads out the small shares, which most vertices have.
	double dimmed = brightness * (1 - saturation * pow(size, 0.3));
	buffer_printf(drawer->out, " %s=\"#%02x%02x%02x\"", attribute,
		      colour_byte(share < 0 ? dimmed : brightness),
		      colour_byte(share < 0 ? brightness : dimmed),
		      colour_byte(brightness * (1 - saturation)));
}

static void add_broken_name(struct buffer *out, struct span name)
{
	CLEANUP(buffer_deinit) struct buffer shortened = {0};
	short_name_add(&shortened, name);
	for (struct span rest = buffer_span(&shortened); rest.len;) {
		if (span_strip_prefix(&rest, "[...]")) {
			buffer_add_string(out, "[…]");
		} else if (span_strip_prefix(&rest, "::") || span_strip_prefix(&rest, ".")) {
			buffer_add_string(out, "\\n");
		} else {
			dot_add_escaped(out, span_head(rest, 1));
			rest = span_skip(rest, 1);
		}
	}
}

static void add_box_name(struct drawer *drawer, const struct node *node)
{
	const struct profile *view = drawer->report->view;
	CLEANUP(buffer_deinit) struct buffer function = {0};
	CLEANUP(buffer_deinit) struct buffer file = {0};
	CLEANUP(buffer_deinit) struct buffer object = {0};
	add_broken_name(&function, profile_text(view, node->name));
	if (node->file)
		dot_add_escaped(&file, path_base(profile_text(view, node->file)));
	dot_add_escaped(&object, path_base(profile_text(view, node->object)));
	node_add_name(drawer->out, node,
		      &(struct node_name_style){"\\n", buffer_span(&function), buffer_span(&file),
						buffer_span(&object)});
	buffer_add_string(drawer->out, "\\n");
}

static void draw_vertex(struct drawer *drawer, uint32_t index)
{
	struct buffer *out = drawer->out;
	const struct vertex *vertex = &drawer->graph->vertices.items[index];
	int64_t flat = weight_value(vertex->flat), cum = weight_value(vertex->cum);

	buffer_printf(out, "N%u [label=\"", drawer->numbers[index]);
	add_box_name(drawer, graph_node(drawer->graph, index));
	if (flat)
		add_value_and_share(drawer, flat);
	else
		buffer_add_char(out, '0');
	if (cum != flat) {
		buffer_add_string(out, flat ? "\\nof " : " of ");
		add_value_and_share(drawer, cum);
	}

	double growth = flat ? sqrt((double)magnitude(flat) / drawer->largest_flat) : 0;
	buffer_printf(out, "\" id=\"node%u\" fontsize=%d shape=box tooltip=\"",
		      drawer->numbers[index], SMALLEST_FONT + (int)ceil(FONT_GROWTH * growth));
	dot_add_escaped(out, graph_name(drawer->graph, index));
	buffer_add_string(out, " (");
	add_value(drawer, cum);
	buffer_add_string(out, ")\"");
	add_colour(drawer, "color", cum, 1, 0.7);
	add_colour(drawer, "fillcolor", cum, 0.1, 0.93);
	buffer_add_string(out, "]\n");
}

// An attribute that grows from 1 to 1 + `steps` with the edge's share. 1 is the default.
static void add_emphasis(struct drawer *drawer, const char *attribute, int64_t value,
			 unsigned steps)
{
	__uint128_t level =
		(__uint128_t)magnitude(value) * steps / magnitude(drawer->report->total);
	if (level)
		buffer_printf(drawer->out, " %s=%u", attribute, 1 + (unsigned)MIN(level, steps));
}

static void add_edge_tooltip(struct drawer *drawer, const char *attribute, const struct edge *edge)
{
	buffer_printf(drawer->out, " %s=\"", attribute);
	dot_add_escaped(drawer->out, graph_name(drawer->graph, edge->caller));
	buffer_add_string(drawer->out, edge->is_residual ? " ... " : " -> ");
	dot_add_escaped(drawer->out, graph_name(drawer->graph, edge->callee));
	buffer_add_string(drawer->out, " (");
	add_value(drawer, weight_value(edge->weight));
	buffer_add_string(drawer->out, ")\"");
}

static void draw_edge(struct drawer *drawer, const struct edge *edge)
{
	struct buffer *out = drawer->out;
	int64_t value = weight_value(edge->weight);
	buffer_printf(out, "N%u -> N%u [label=\" ", drawer->numbers[edge->caller],
		      drawer->numbers[edge->callee]);
	add_value(drawer, value);
	buffer_add_string(out, edge->is_inlined ? "\\n (inline)\"" : "\"");
	if (drawer->report->total) {
		add_emphasis(drawer, "weight", value, 100);
		add_emphasis(drawer, "penwidth", value, 5);
		add_colour(drawer, "color", value, 1, 0.7);
	}
	add_edge_tooltip(drawer, "tooltip", edge);
	add_edge_tooltip(drawer, "labeltooltip", edge);
	buffer_add_string(out, edge->is_residual ? " style=\"dotted\"" : "");
	buffer_add_string(out, drawer->has_tags[edge->caller] ? " minlen=2]\n" : "]\n");
}

static void draw_heading(struct report *report, const struct report_graph *result,
			 struct buffer *out)
{
	const struct profile *view = report->view;
	str_id program = view->mappings.len ? view->mappings.items->file : 0;
	struct span name = program ? path_base(profile_text(view, program)) : SPAN("unnamed");
	buffer_add_string(out, "digraph \"");
	dot_add_escaped(out, name);
	buffer_add_string(out, "\" {\nnode [style=filled fillcolor=\"#f8f8f8\"]\n");

	CLEANUP(buffer_deinit) struct buffer legend = {0};
	CLEANUP(buffer_deinit) struct buffer title = {0};
	report_graph_add_legend(result, report, &legend);
	buffer_add_string(&legend, "\nSee https://git.io/JfYMW for how to read the graph\n");
	legend_add_title(report, &title);
	struct span lines = buffer_span(&legend);
	buffer_add_string(out, "subgraph cluster_L { \"");
	dot_add_escaped(out, title.len ? buffer_span(&title)
				       : span_head(lines, span_find_char(lines, '\n')));
	buffer_add_string(out, "\" [shape=box fontsize=16 label=\"");
	dot_add_escaped(out, lines);
	if (program) {
		buffer_add_string(out, "\" tooltip=\"");
		dot_add_escaped(out, name);
	}
	buffer_add_string(out, "\"] }\n");
}

// Shows the vertices whose changes cancel out, if a call to or from them has changed.
static void show_unchanged_vertices(struct graph *graph)
{
	AUTO_FREE bool *has_change = NEW_ARRAY(bool, graph->vertices.len);
	vec_for_each (edge, &graph->edges)
		if (edge->weight.sum)
			has_change[edge->caller] = has_change[edge->callee] = true;
	vec_for_each (vertex, &graph->shown)
		has_change[*vertex] = false;
	for (uint32_t i = 0; i < graph->vertices.len; i++)
		if (has_change[i] && !graph->vertices.items[i].flat.sum &&
		    !graph->vertices.items[i].cum.sum)
			vec_push(&graph->shown, i);
}

struct error *dot_write(struct report *report, struct buffer *out)
{
	CLEANUP(report_graph_deinit) struct report_graph result;
	report_graph_init(&result, report, GRAPH_FOR_DRAWING);
	if (report->settings.keeps_unchanged)
		show_unchanged_vertices(&result.graph);
	const struct graph *graph = &result.graph;
	CLEANUP(adjacency_deinit) struct adjacency callees;
	adjacency_init(&callees, graph, OUTGOING);

	AUTO_FREE uint32_t *numbers = NEW_ARRAY(uint32_t, graph->vertices.len);
	AUTO_FREE bool *has_tags = NEW_ARRAY(bool, graph->vertices.len);
	struct drawer drawer = {report, graph, out, numbers, has_tags};
	for (uint32_t i = 0; i < graph->shown.len; i++) {
		uint32_t vertex = graph->shown.items[i];
		numbers[vertex] = i + 1;
		double flat = (double)magnitude(weight_value(graph->vertices.items[vertex].flat));
		drawer.largest_flat = MAX(drawer.largest_flat, flat);
	}

	draw_heading(report, &result, out);
	vec_for_each (vertex, &graph->shown) {
		read_ahead_vertices(graph, &graph->shown, (size_t)(vertex - graph->shown.items),
				    NULL);
		draw_vertex(&drawer, *vertex);
		char box[16];
		snprintf(box, sizeof(box), "N%u", numbers[*vertex]);
		has_tags[*vertex] = dot_tags_add(report, out, &result.trimmed.tags, *vertex, box,
						 adjacency_of(&callees, *vertex).len > 0);
	}
	// pprof: an edge to a vertex that is not shown leads to a box called N0.
	vec_for_each (edge, &graph->edges) {
		read_ahead_all_edges(graph, (size_t)(edge - graph->edges.items));
		if (numbers[edge->caller] &&
		    (numbers[edge->callee] || !report->settings.keeps_unchanged))
			draw_edge(&drawer, edge);
	}
	buffer_add_string(out, "}\n");
	return NULL;
}
