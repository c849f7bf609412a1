// The flame graph, with the root at the top.
#include "tui/state.h"

enum { MIN_PAGE_REST_CELLS = 3 };

// A box, or those of its children that are too thin for a cell each.
struct block {
	uint32_t box;
	uint32_t parent, first_child; // Blocks, or NO_INDEX.
	int row, column, cells;
	double left, scale; // Where it begins before rounding, and the cells for a unit of width.
	bool is_thin, is_match;
	bool hides_match;	    // Among thin children that have no cell.
	uint32_t shown, thin_count; // Of the box's children.
	struct tree_sums sums;
};

struct flame {
	VEC(struct block) blocks; // By row, then from the left.
	size_t cursor;
	int top, page, depth;
};

static void add_sums(struct tree_sums *to, const struct tree_sums *more)
{
	weight_add(&to->total, more->total);
	to->base += more->base;
	to->width += more->width;
}

static int cell_at(double place)
{
	return (int)(place + 0.5);
}

// A page of the root's children fills the screen, but for a block that leads to the next page.
static double scale_for_page(const struct zoom *zoom)
{
	const struct tree_box *root = zoom->boxes.items;
	uint64_t width = 0;
	for (uint32_t i = 0; i < root->child_count; i++)
		width += root[root->first_child + i].all.width;
	return (zoom->columns - (root->thin_count ? MIN_PAGE_REST_CELLS : 0)) /
	       (double)MAX(width, 1);
}

static void place_children(struct flame *flame, const struct zoom *zoom, uint32_t index)
{
	const struct block parent = flame->blocks.items[index];
	const struct tree_box *box = &zoom->boxes.items[parent.box];
	struct block next = {.parent = index,
			     .first_child = NO_INDEX,
			     .row = parent.row + 1,
			     .left = parent.left,
			     .scale = parent.scale};
	struct block thin = {.box = parent.box,
			     .is_thin = true,
			     .is_match = zoom->finds[parent.box] & FOUND_THIN,
			     .thin_count = box->thin_count,
			     .sums = box->thin};
	size_t first = flame->blocks.len;
	for (uint32_t i = box->first_child; i < box->first_child + box->child_count; i++) {
		const struct tree_box *child = &zoom->boxes.items[i];
		double cells = (double)child->all.width * parent.scale;
		next.is_match = scene_matches(zoom->scene, child->node);
		if (cells < 1) {
			thin.is_match |= next.is_match || zoom->finds[i];
			thin.thin_count++;
			add_sums(&thin.sums, &child->all);
			continue;
		}
		next.box = i;
		next.sums = child->all;
		next.column = cell_at(next.left);
		next.cells = cell_at(next.left + cells) - next.column;
		vec_push(&flame->blocks, next);
		next.left += cells;
		thin.shown++;
	}
	thin.parent = index;
	thin.first_child = NO_INDEX;
	thin.row = next.row;
	thin.column = cell_at(next.left);
	double end = MIN(next.left + (double)thin.sums.width * parent.scale, zoom->columns);
	thin.cells = MIN(MAX(cell_at(end) - thin.column, thin.is_match),
			 parent.column + parent.cells - thin.column);
	if (thin.thin_count && thin.cells > 0)
		vec_push(&flame->blocks, thin);
	else
		flame->blocks.items[index].hides_match = thin.is_match;
	if (flame->blocks.len > first)
		flame->blocks.items[index].first_child = (uint32_t)first;
}

// A box without a block gives the cursor to the nearest one above it.
static size_t find_cursor(const struct flame *flame, const struct zoom *zoom)
{
	bool is_thin;
	for (uint32_t box = zoom_find_cursor(zoom, &is_thin); box != NO_INDEX;) {
		for (size_t i = 0; i < flame->blocks.len; i++)
			if (flame->blocks.items[i].box == box &&
			    flame->blocks.items[i].is_thin == is_thin)
				return i;
		box = is_thin ? box : zoom->boxes.items[box].parent;
		is_thin = !is_thin;
	}
	return 0;
}

static void move_to(struct view *view, const struct zoom *zoom, size_t index)
{
	struct flame *flame = view->own;
	const struct block *block = &flame->blocks.items[flame->cursor = index];
	view->node = block->is_thin ? NO_INDEX : zoom->boxes.items[block->box].node;
}

static struct error *arrange(struct view *view, struct tui *tui)
{
	struct flame *flame = view->own;
	struct zoom *zoom = &tui->zoom;
	TRY(zoom_build(zoom, &tui->scene, tui->body.columns));
	const struct tree_box *root = zoom->boxes.items;
	if (!root->all.width)
		return error_new("No samples");
	flame->blocks.len = 0;
	vec_push(&flame->blocks, {.parent = NO_INDEX,
				  .first_child = NO_INDEX,
				  .cells = zoom->columns,
				  .scale = zoom->is_paged ? scale_for_page(zoom)
							  : zoom->columns / (double)root->all.width,
				  .is_match = scene_matches(zoom->scene, root->node),
				  .sums = root->all});
	for (uint32_t i = 0; i < flame->blocks.len; i++)
		if (!flame->blocks.items[i].is_thin)
			place_children(flame, zoom, i);
	flame->depth = vec_last(&flame->blocks).row + 1;
	move_to(view, zoom, find_cursor(flame, zoom));
	return NULL;
}

static void clear(struct view *view)
{
	vec_deinit(&((struct flame *)view->own)->blocks);
}

// The strongest colour is for three times as much as before, or a third.
static unsigned fill_for_change(const struct tree_sums *sums)
{
	double change = (double)magnitude(sums->total.sum) / (double)MAX(sums->width, 1);
	if (change < 0.02)
		return FILL_PLAIN;
	return (sums->total.sum > 0 ? FILL_GREW : FILL_SHRANK) +
	       (unsigned)((change >= 0.15) + (change >= 0.5));
}

static void draw_block(const struct zoom *zoom, const struct block *block, struct pen pen,
		       bool is_chosen)
{
	struct scene *scene = zoom->scene;
	if (block->is_thin) {
		unsigned look = is_chosen ? FILL_CURSOR : block->is_match ? FILL_MATCH : INK_FAINT;
		pen_repeat(&pen, look, block->is_match ? "▾" : "░", 1);
		pen_repeat(&pen, look, "░", block->cells);
		return;
	}
	unsigned fill = scene_fill(scene, zoom->boxes.items[block->box].node);
	if (scene->shows_changes && fill != FILL_FADED)
		fill = fill_for_change(&block->sums);
	CLEANUP(buffer_deinit) struct buffer name = {0};
	if (block->row == 0 && zoom->is_inverted)
		pen_write_last(&pen, is_chosen ? FILL_CURSOR : fill,
			       SPAN("inverted: callers are below "));
	// Without colour, only a number can show a change.
	if (scene->shows_changes && !terminal_has_colour() && block->sums.total.sum) {
		buffer_add(&name, scene_value(scene, weight_value(block->sums.total)));
		buffer_add_char(&name, ' ');
	}
	buffer_add(&name, zoom_name(zoom, block->box));
	scene_draw_box(pen,
		       (is_chosen ? FILL_CURSOR | BOLD : fill) |
			       (block->hides_match ? UNDERLINED : 0),
		       buffer_span(&name));
}

static void draw(struct view *view, struct tui *tui, struct area area)
{
	struct flame *flame = view->own;
	zoom_draw_path(&tui->zoom, &area);
	struct scroll scroll = {(size_t)flame->blocks.items[flame->cursor].row, (size_t)flame->top};
	scroll_fit(&scroll, (size_t)flame->depth, area.rows);
	flame->top = (int)scroll.top;
	flame->page = area.rows;
	for (size_t i = 0; i < flame->blocks.len; i++) {
		const struct block *block = &flame->blocks.items[i];
		int row = block->row - flame->top;
		if (row >= 0 && row < area.rows)
			draw_block(&tui->zoom, block,
				   (struct pen){area.top + row, block->column,
						block->column + block->cells},
				   i == flame->cursor);
	}
}

static void describe(struct view *view, struct tui *tui, struct pen *pen)
{
	const struct flame *flame = view->own;
	const struct block *block = &flame->blocks.items[flame->cursor];
	const struct tree_sums *own = &tui->zoom.boxes.items[block->box].self;
	int below = flame->depth - flame->top - flame->page;
	AUTO_FREE char *more = memory_printf(" ↓%d ", below);
	if (below > 0)
		pen_write_last(pen, FILL_BAR, span_of(more));

	CLEANUP(buffer_deinit) struct buffer text = {0};
	scene_add_amount(&tui->scene, &text, weight_value(block->sums.total), block->sums.base);
	if (block->is_thin) {
		buffer_printf(&text, " in %u thin %s; Enter shows %s", block->thin_count,
			      block->thin_count > 1 ? "frames" : "frame",
			      block->thin_count > 1 ? "them" : "it");
	} else if (own->total.sum && !tui->zoom.is_inverted) {
		buffer_add_string(&text, ", self ");
		buffer_add(&text, scene_value(&tui->scene, weight_value(own->total)));
	}
	pen_printf(pen, FILL_BAR, "%s  ", buffer_string(&text));
}

static size_t find_match(const struct flame *flame, bool is_forward)
{
	size_t count = flame->blocks.len;
	for (size_t i = 1; i < count; i++) {
		size_t at = (flame->cursor + (is_forward ? i : count - i)) % count;
		if (flame->blocks.items[at].is_match || flame->blocks.items[at].hides_match)
			return at;
	}
	return flame->cursor;
}

// Returns NOT_FOUND for a key that is no move.
static size_t find_target(const struct flame *flame, int key)
{
	const struct block *blocks = flame->blocks.items;
	size_t at = flame->cursor;
	int steps = key == PRESS_UP || key == PRESS_DOWN    ? 1
		    : key == PRESS_HOME || key == PRESS_END ? flame->depth
							    : flame->page - 1;
	switch (key) {
	case PRESS_LEFT:
		return at - (at && blocks[at - 1].row == blocks[at].row);
	case PRESS_RIGHT:
		return at + (at + 1 < flame->blocks.len && blocks[at + 1].row == blocks[at].row);
	case PRESS_UP:
	case PRESS_PAGE_UP:
	case PRESS_HOME:
		while (steps-- > 0 && at)
			at = blocks[at].parent;
		return at;
	case PRESS_DOWN:
	case PRESS_PAGE_DOWN:
	case PRESS_END:
		while (steps-- > 0 && blocks[at].first_child != NO_INDEX)
			at = blocks[at].first_child;
		return at;
	default:
		return key == 'n' || key == 'N' ? find_match(flame, key == 'n') : NOT_FOUND;
	}
}

static bool press(struct view *view, struct tui *tui, int key)
{
	struct flame *flame = view->own;
	struct zoom *zoom = &tui->zoom;
	size_t target = find_target(flame, key);
	const struct block *block =
		&flame->blocks.items[target == NOT_FOUND ? flame->cursor : target];
	if (key == PRESS_BACKSPACE || (key == PRESS_UP && flame->cursor == 0)) {
		zoom_out(zoom);
	} else if (key == PRESS_ENTER && block->is_thin) {
		zoom_to_thin_children(zoom, block->box, block->shown);
	} else if (key == PRESS_ENTER) {
		zoom_to_box(zoom, block->box);
	} else if (target != NOT_FOUND) {
		zoom->cursor = block->is_thin ? zoom_thin_id(zoom->ids[block->box])
					      : zoom->ids[block->box];
	} else {
		return false;
	}
	tui_rearrange(tui);
	return true;
}

const struct view_type flame_view = {
	"Flame",
	"Enter zoom\tEsc out\ti invert",
	sizeof(struct flame),
	.arrange = arrange,
	.clear = clear,
	.draw = draw,
	.describe = describe,
	.press = press,
};
