#include "tui/views/views.h"

static const struct view_type *const types[VIEW_COUNT] = {
	&flame_view,  &table_view,    &tree_view,    &calls_view, &source_view,
	&stacks_view, &timeline_view, &filters_view, &keys_view,  &about_view,
};

void view_init(struct view *view, enum view_index index, struct scene *shared)
{
	*view = (struct view){types[index], shared, memory_zeroed(1, types[index]->size),
			      .node = NO_INDEX};
}

void view_clear(struct view *view)
{
	sheet_clear(&view->sheet);
	if (view->type->clear)
		view->type->clear(view);
	error_destroy(TAKE(view->err));
	view->node = NO_INDEX;
	view->is_built = view->is_arranged = false;
}

void view_deinit(struct view *view)
{
	view_clear(view);
	if (view->type->deinit)
		view->type->deinit(view);
	free(view->own);
}

void view_build(struct view *view, struct tui *tui)
{
	if (!view->err && !view->is_built) {
		view->is_built = true;
		view->sheet.scene = view->shared;
		view->err = view->type->build ? view->type->build(view, tui) : NULL;
	}
}

void view_prepare(struct view *view, struct tui *tui)
{
	view_build(view, tui);
	if (!view->err && !view->is_arranged) {
		view->is_arranged = true;
		struct scene *scene = view->sheet.scene;
		sheet_clear(&view->sheet);
		view->sheet.scene = scene;
		view->err = view->type->arrange(view, tui);
	}
}

uint32_t view_chosen_node(const struct view *view)
{
	if (view->err)
		return NO_INDEX;
	const struct row *row = sheet_row(&view->sheet);
	return row ? row->node : view->node;
}
