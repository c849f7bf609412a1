// Flat and cum of each function. There can be very many, so only the rows on the screen are made.
#include "analysis/node_key.h"
#include "base/sort.h"
#include "tui/state.h"

enum column { BY_FLAT, BY_CUM, BY_NAME, COLUMN_COUNT };
enum { MIN_COLUMNS_FOR_BAR = 100, COLUMNS_PER_BAR_CELL = 10 };

struct table {
	VEC(struct function_row) rows; // Those that the search finds, in order.
	struct scene *scene;
	enum column order;
	bool has_order;
	struct scroll scroll;
};

static uint64_t by_flat(const void *row, UNUSED void *nodes)
{
	return sort_descending(magnitude(((const struct function_row *)row)->flat));
}

static uint64_t by_cum(const void *row, UNUSED void *nodes)
{
	return sort_descending(magnitude(((const struct function_row *)row)->cum));
}

static struct span by_name(const void *row, void *nodes)
{
	return node_table_name(nodes, ((const struct function_row *)row)->node);
}

static void choose_row(struct view *view)
{
	const struct table *table = view->own;
	view->node = table->scroll.cursor < table->rows.len
			     ? table->rows.items[table->scroll.cursor].node
			     : NO_INDEX;
}

static struct error *arrange(struct view *view, struct tui *tui)
{
	struct table *table = view->own;
	struct scene *scene = table->scene = &tui->scene;
	TRY(tui_need_table(tui));
	if (!table->has_order)
		table->order = tui->at.options.report.sort == SORT_CUM ? BY_CUM : BY_FLAT;
	table->rows.len = 0;
	vec_for_each (row, &tui->table.rows)
		if (!scene->search.nodes || scene_matches(scene, row->node))
			vec_push(&table->rows, *row);
	if (table->order == BY_NAME)
		vec_sort_by(&table->rows, &scene->nodes, {.text = by_name});
	else
		vec_sort_by(&table->rows, &scene->nodes,
			    {.number = table->order == BY_FLAT ? by_flat : by_cum},
			    {.number = table->order == BY_FLAT ? by_cum : by_flat},
			    {.text = by_name});
	table->scroll.cursor = 0;
	for (size_t i = 0; table->scroll.id && i < table->rows.len; i++)
		if (node_key(&scene->nodes, table->rows.items[i].node) == table->scroll.id)
			table->scroll.cursor = i;
	choose_row(view);
	return NULL;
}

static void clear(struct view *view)
{
	vec_deinit(&((struct table *)view->own)->rows);
}

static int bar_cells(const struct table *table, struct area area)
{
	return area.columns >= MIN_COLUMNS_FOR_BAR && !table->scene->report.measure.is_mean
		       ? area.columns / COLUMNS_PER_BAR_CELL
		       : 0;
}

static void draw_heading(const struct table *table, struct area area)
{
	static const char *const names[COLUMN_COUNT] = {"flat", "cum", "function"};
	struct pen pen = pen_for_row(area, 0);
	scroll_write_place(&table->scroll, table->rows.len, &pen);
	for (enum column i = 0; i < COLUMN_COUNT; i++) {
		struct span name = span_of(names[i]);
		pen.column += i == BY_NAME
				      ? bar_cells(table, area) + (bar_cells(table, area) ? 3 : 2)
				      : VALUE_CELLS + 1 - (int)name.len;
		pen_write(&pen, i == table->order ? INK_ACCENT | BOLD : INK_FAINT, name);
		pen_repeat(&pen, INK_ACCENT, i == table->order ? "▾" : " ", 1);
		pen.column += SHARE_CELLS - 1;
	}
}

static void draw_row(const struct table *table, const struct function_row *row, struct pen pen,
		     int bar)
{
	struct scene *scene = table->scene;
	CLEANUP(buffer_deinit) struct buffer text = {0};
	const int64_t values[] = {row->flat, row->cum};
	const unsigned marks[] = {FLAT_EXCEEDS_NOISE, CUM_EXCEEDS_NOISE};
	for (size_t i = 0; i < ARRAY_LEN(values); i++) {
		text.len = 0;
		scene_add_columns(scene, &text, values[i]);
		pen_write(&pen,
			  (values[i] ? scene_ink(scene, values[i]) : INK_FAINT) |
				  (row->marks & marks[i] ? BOLD : 0),
			  buffer_span(&text));
	}
	pen_repeat(&pen, INK_PLAIN, " ", 2);
	if (bar) {
		int64_t value = values[table->order == BY_CUM];
		pen_write_bar(&pen, scene->shows_changes ? scene_ink(scene, value) : INK_RUNNING,
			      scene_fraction(scene, value), bar);
		pen_repeat(&pen, INK_PLAIN, " ", 1);
	}
	if (row->marks & (IS_NEW | IS_GONE))
		pen_write_last(&pen, INK_FAINT,
			       row->marks & IS_NEW ? SPAN(" new ") : SPAN(" gone "));
	pen_write_name(&pen, INK_PLAIN, node_table_name(&scene->nodes, row->node));
	pen_fill(&pen, INK_PLAIN);
}

static void draw(struct view *view, UNUSED struct tui *tui, struct area area)
{
	struct table *table = view->own;
	scroll_fit(&table->scroll, table->rows.len, area.rows - 1);
	draw_heading(table, area);
	for (size_t i = 0, at = table->scroll.top; (int)i + 1 < area.rows && at < table->rows.len;
	     i++, at++) {
		struct pen pen = pen_for_row(area, (int)i + 1);
		pen.ground = at == table->scroll.cursor ? FILL_CURSOR : 0;
		draw_row(table, &table->rows.items[at], pen, bar_cells(table, area));
	}
}

// A diff's columns have only the changes.
static void describe(struct view *view, struct tui *tui, struct pen *pen)
{
	const struct table *table = view->own;
	if (!tui->scene.is_diff || view->node == NO_INDEX)
		return;
	const struct function_row *row = &table->rows.items[table->scroll.cursor];
	bool is_cum = table->order == BY_CUM;
	CLEANUP(buffer_deinit) struct buffer text = {0};
	scene_add_amount(&tui->scene, &text, is_cum ? row->cum : row->flat,
			 is_cum ? row->base_cum : row->base_flat);
	bool exceeds_noise = row->marks & (is_cum ? CUM_EXCEEDS_NOISE : FLAT_EXCEEDS_NOISE);
	pen_printf(pen, FILL_BAR, "%s%s  ", buffer_string(&text),
		   !tui->table.judges_noise ? ""
		   : exceeds_noise	    ? ", beyond noise"
					    : ", within noise");
}

static bool press(struct view *view, struct tui *tui, int key)
{
	struct table *table = view->own;
	struct subject subject;
	if (key == PRESS_LEFT || key == PRESS_RIGHT) {
		table->order =
			(table->order + (key == PRESS_RIGHT ? 1 : COLUMN_COUNT - 1)) % COLUMN_COUNT;
		table->has_order = true;
		table->scroll = (struct scroll){0};
		view->is_arranged = false;
	} else if (key == PRESS_ENTER && tui_pick(tui, &subject)) {
		tui_push_subject(tui, subject);
		tui_show(tui, VIEW_CALLS);
	} else if (scroll_press(&table->scroll,
				key == 'n'   ? PRESS_DOWN
				: key == 'N' ? PRESS_UP
					     : key,
				table->rows.len)) {
		choose_row(view);
		// At the top, the cursor stays there while a live table changes.
		table->scroll.id =
			table->scroll.cursor ? node_key(&tui->scene.nodes, view->node) : 0;
	} else {
		return false;
	}
	return true;
}

const struct view_type table_view = {
	"Table",	"←→ sort\tEnter calls", sizeof(struct table), .arrange = arrange,
	.clear = clear, .draw = draw,		.describe = describe, .press = press,
};
