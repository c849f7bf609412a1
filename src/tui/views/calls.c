// One function between its callers and its callees.
#include "analysis/graph/calls.h"

#include "analysis/node_key.h"
#include "tui/state.h"

enum { MAX_FUNCTIONS = 50 };

struct peek {
	struct scene scene;
	struct calls calls;
};

static struct error *build(struct view *view, struct tui *tui)
{
	static const struct report_type type = {"peek", .tells_sides_apart = true};
	struct peek *peek = view->own;
	struct scene *scene = view->sheet.scene = &peek->scene;
	struct subject subject;
	TRY(tui_need_subject(tui, &subject));
	TRY(scene_init(scene, &tui->session, &tui->at, &type, "", GRANULARITY_DEFAULT));
	CLEANUP(vec_deinit) index_vec found = subject_find_nodes(&subject, &scene->nodes);
	calls_init(&peek->calls, scene->report.view, &scene->nodes, scene->report.measure, &found);
	return peek->calls.graph.shown.len
		       ? NULL
		       : error_new("No sample is left in %s", subject.name.data);
}

static void clear(struct view *view)
{
	struct peek *peek = view->own;
	calls_deinit(&peek->calls);
	scene_deinit(&peek->scene);
	*peek = (struct peek){0};
}

// The bar is a share of the subject's cum.
static void add_row(struct sheet *sheet, struct row row, int64_t value, int64_t whole)
{
	struct scene *scene = sheet->scene;
	CLEANUP(buffer_deinit) struct buffer numbers = {0};
	scene_add_columns(scene, &numbers, value);
	row.numbers = buffer_span(&numbers);
	row.number_look = scene_ink(scene, value) | (row.look & BOLD);
	row.has_bar = !scene->report.measure.is_mean;
	row.bar = whole ? (double)magnitude(value) / (double)magnitude(whole) : 0;
	if (row.node != NO_INDEX) {
		row.text = node_table_name(&scene->nodes, row.node);
		row.is_name = true;
		row.is_match = scene_matches(scene, row.node);
		row.id = hash_mix(node_key(&scene->nodes, row.node),
				  (uint64_t)row.indent + row.item);
	}
	sheet_add(sheet, row);
}

static void add_call(struct sheet *sheet, const struct graph *graph, uint32_t vertex,
		     uint32_t index)
{
	const struct edge *edge = &graph->edges.items[index];
	bool is_callee = edge->caller == vertex;
	struct row row = {
		.mark = is_callee ? SPAN("→ ") : SPAN("← "),
		.note = edge->is_inlined ? SPAN("inline") : SPAN(""),
		.indent = 2,
		.node = is_callee ? edge->callee : edge->caller,
		.item = is_callee,
	};
	add_row(sheet, row, weight_value(edge->weight),
		weight_value(graph->vertices.items[vertex].cum));
}

// Returns the row of the function itself. The heaviest calls are next to it.
static size_t add_function(struct sheet *sheet, const struct calls *calls, uint32_t index)
{
	const struct vertex *vertex = &calls->graph.vertices.items[index];
	struct edge_list callers = adjacency_of(&calls->callers, index),
			 callees = adjacency_of(&calls->callees, index);
	for (size_t i = callers.len; i--;)
		add_call(sheet, &calls->graph, index, callers.items[i]);
	size_t place = sheet->rows.len;
	int64_t cum = weight_value(vertex->cum);
	add_row(sheet, (struct row){.look = BOLD, .node = vertex->node}, cum, cum);
	if (vertex->flat.sum)
		add_row(sheet,
			(struct row){.text = SPAN("itself"),
				     .look = INK_FAINT,
				     .indent = 4,
				     .node = NO_INDEX},
			weight_value(vertex->flat), cum);
	vec_for_each (edge, &callees)
		add_call(sheet, &calls->graph, index, *edge);
	return place;
}

static struct error *arrange(struct view *view, struct tui *tui)
{
	struct peek *peek = view->own;
	scene_search(&peek->scene, buffer_string(&tui->search));
	view->sheet.heading = SPAN(" Callers (←) are above the function, and callees (→) below");
	const index_vec *shown = &peek->calls.graph.shown;
	size_t place = add_function(&view->sheet, &peek->calls, shown->items[0]);
	for (size_t i = 1; i < MIN(shown->len, MAX_FUNCTIONS); i++) {
		sheet_add_line(&view->sheet, INK_PLAIN, SPAN(""));
		add_function(&view->sheet, &peek->calls, shown->items[i]);
	}
	sheet_finish(&view->sheet, place);
	if (!view->sheet.scroll.id)
		view->sheet.scroll.top = place - MIN(place, (size_t)tui->body.rows / 2);
	return NULL;
}

static bool press(UNUSED struct view *view, struct tui *tui, int key)
{
	struct subject subject;
	if (key == PRESS_BACKSPACE)
		tui_pop_subject(tui);
	else if (key == PRESS_ENTER && tui_pick(tui, &subject))
		tui_push_subject(tui, subject);
	return key == PRESS_BACKSPACE || key == PRESS_ENTER;
}

const struct view_type calls_view = {
	"Calls",
	"Enter follow\tBackspace back\t5 source",
	sizeof(struct peek),
	.build = build,
	.arrange = arrange,
	.clear = clear,
	.press = press,
};
