// The flame graph as rows that fold.
#include "base/utf8.h"
#include "tui/state.h"

// A branch starts unfolded if it has a tenth of the root. A narrow screen is left to the names.
enum { OPEN_PARTS = 10, WIDE_COLUMNS = 120 };

struct tree {
	struct number_map choices; // By id: a place in `is_open`.
	VEC(bool) is_open;
};

static bool is_open(const struct tree *tree, const struct zoom *zoom, uint32_t box)
{
	const struct tree_box *boxes = zoom->boxes.items;
	uint32_t choice = number_map_get(&tree->choices, zoom->ids[box]);
	if (box == 0 || choice != NO_INDEX)
		return box == 0 || tree->is_open.items[choice];
	if (zoom->scene->search.nodes)
		return zoom->finds[box] & FOUND_BELOW;
	return boxes[box].all.width >= MAX(boxes->all.width / OPEN_PARTS, 1);
}

static void set_open(struct tree *tree, uint64_t id, bool value)
{
	uint32_t choice = number_map_intern(&tree->choices, id, (uint32_t)tree->is_open.len);
	if (choice == tree->is_open.len)
		vec_push(&tree->is_open, value);
	tree->is_open.items[choice] = value;
}

static bool has_children(const struct tree_box *box)
{
	return box->child_count || box->thin_count;
}

static int indent_for(const struct zoom *zoom, uint32_t depth)
{
	return (int)depth * (zoom->columns >= WIDE_COLUMNS ? 2 : 1);
}

static void add_row(struct sheet *sheet, struct row row, int64_t total, int64_t own)
{
	CLEANUP(buffer_deinit) struct buffer numbers = {0};
	scene_add_columns(sheet->scene, &numbers, total);
	buffer_add_char(&numbers, ' ');
	utf8_add_right_aligned(&numbers, own ? scene_value(sheet->scene, own) : SPAN(""),
			       VALUE_CELLS);
	row.numbers = buffer_span(&numbers);
	row.number_look = scene_ink(sheet->scene, total);
	row.has_bar &= sheet->scene->report.total && !sheet->scene->report.measure.is_mean;
	row.bar = scene_fraction(sheet->scene, total);
	sheet_add(sheet, row);
}

static void add_box(struct view *view, const struct zoom *zoom, uint32_t index)
{
	const struct tree_box *box = &zoom->boxes.items[index];
	struct row row = {
		.mark = !has_children(box)		  ? SPAN("  ")
			: is_open(view->own, zoom, index) ? SPAN("▾ ")
							  : SPAN("▸ "),
		.text = zoom_name(zoom, index),
		.note = box->is_inlined ? SPAN("inline") : SPAN(""),
		.indent = indent_for(zoom, box->depth),
		.has_bar = zoom->columns >= WIDE_COLUMNS,
		.is_match = scene_matches(zoom->scene, box->node),
		.is_name = true,
		.node = box->node,
		.id = zoom->ids[index],
		.item = index,
	};
	// From the leaves, all of a first row is its own, and nothing of its callers' rows is.
	struct weight own = !zoom->is_inverted		       ? box->self.total
			    : box->depth + zoom->path.len == 1 ? box->all.total
							       : (struct weight){0};
	add_row(&view->sheet, row, weight_value(box->all.total), weight_value(own));
}

static void add_thin_children(struct view *view, const struct zoom *zoom, uint32_t index)
{
	const struct tree_box *box = &zoom->boxes.items[index];
	if (!box->thin_count)
		return;
	AUTO_FREE char *text = memory_printf("%u thinner", box->thin_count);
	struct row row = {
		.mark = SPAN("… "),
		.text = span_of(text),
		.look = INK_FAINT,
		.indent = indent_for(zoom, box->depth + 1),
		.has_bar = zoom->columns >= WIDE_COLUMNS,
		.is_match = zoom->finds[index] & FOUND_THIN,
		.node = NO_INDEX,
		.id = zoom_thin_id(zoom->ids[index]),
		.item = index,
	};
	add_row(&view->sheet, row, weight_value(box->thin.total), 0);
}

// The box after this one and all below it, or NO_INDEX. It ends the parents that it leaves.
static uint32_t leave_box(struct view *view, const struct zoom *zoom, uint32_t box)
{
	for (; box; box = zoom->boxes.items[box].parent) {
		const struct tree_box *parent = &zoom->boxes.items[zoom->boxes.items[box].parent];
		if (box + 1 < parent->first_child + parent->child_count)
			return box + 1;
		add_thin_children(view, zoom, zoom->boxes.items[box].parent);
	}
	return NO_INDEX;
}

static struct error *arrange(struct view *view, struct tui *tui)
{
	struct zoom *zoom = &tui->zoom;
	TRY(zoom_build(zoom, &tui->scene, tui->body.columns));
	if (!zoom->boxes.items->all.width)
		return error_new("No samples");
	bool is_thin;
	uint32_t chosen = zoom_find_cursor(zoom, &is_thin);
	for (uint32_t box = is_thin ? chosen : zoom->boxes.items[chosen].parent; box != NO_INDEX;
	     box = zoom->boxes.items[box].parent)
		if (!is_open(view->own, zoom, box))
			set_open(view->own, zoom->ids[box], true);

	view->sheet.heading =
		zoom->is_inverted
			? SPAN("     total              self  inverted: callers are below")
			: SPAN("     total              self");
	for (uint32_t box = 0; box != NO_INDEX;) {
		add_box(view, zoom, box);
		bool shows_children = is_open(view->own, zoom, box);
		if (shows_children && zoom->boxes.items[box].child_count) {
			box = zoom->boxes.items[box].first_child;
			continue;
		}
		if (shows_children)
			add_thin_children(view, zoom, box);
		box = leave_box(view, zoom, box);
	}
	view->sheet.scroll.id = zoom->cursor;
	sheet_finish(&view->sheet, 0);
	return NULL;
}

static void deinit(struct view *view)
{
	struct tree *tree = view->own;
	number_map_deinit(&tree->choices);
	vec_deinit(&tree->is_open);
}

static void draw(struct view *view, struct tui *tui, struct area area)
{
	zoom_draw_path(&tui->zoom, &area);
	sheet_draw(&view->sheet, area);
}

static bool press(struct view *view, struct tui *tui, int key)
{
	struct zoom *zoom = &tui->zoom;
	const struct row *row = sheet_row(&view->sheet);
	uint32_t index = (uint32_t)row->item;
	const struct tree_box *box = &zoom->boxes.items[index];
	bool is_thin = row->id != zoom->ids[index];
	bool can_fold = !is_thin && index && has_children(box),
	     is_unfolded = is_open(view->own, zoom, index);
	if (key == PRESS_BACKSPACE) {
		zoom_out(zoom);
	} else if (is_thin && (key == PRESS_ENTER || key == PRESS_RIGHT)) {
		zoom_to_thin_children(zoom, index, box->child_count);
	} else if (key == PRESS_ENTER) {
		zoom_to_box(zoom, index);
	} else if (can_fold && key == (is_unfolded ? PRESS_LEFT : PRESS_RIGHT)) {
		set_open(view->own, row->id, !is_unfolded);
	} else if (key == PRESS_LEFT) {
		zoom->cursor = zoom->ids[is_thin || !index ? index : box->parent];
	} else if (sheet_press(&view->sheet,
			       key == PRESS_RIGHT && has_children(box) ? PRESS_DOWN : key)) {
		zoom->cursor = view->sheet.scroll.id;
	} else {
		return false;
	}
	tui_rearrange(tui);
	return true;
}

const struct view_type tree_view = {
	"Tree",
	"←→ fold\tEnter zoom\tEsc out\ti invert",
	sizeof(struct tree),
	.arrange = arrange,
	.deinit = deinit,
	.draw = draw,
	.press = press,
};
