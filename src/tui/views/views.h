// tui/views/views.h: every view there is. A view draws a view model, and computes none.
#pragma once

#include "tui/sheet.h"

enum view_index {
	VIEW_FLAME,
	VIEW_TABLE,
	VIEW_TREE,
	VIEW_CALLS,
	VIEW_SOURCE,
	VIEW_STACKS,
	VIEW_TIMELINE,
	TAB_COUNT,
	// Panels, which open over the tab.
	VIEW_FILTERS = TAB_COUNT,
	VIEW_KEYS,
	VIEW_ABOUT,
	VIEW_COUNT,
};

struct tui;

struct view {
	const struct view_type *type;
	struct scene *shared;
	void *own;	    // Of the type's size, and all zeros at first.
	struct sheet sheet; // Its scene is the shared one, unless build() makes another.
	uint32_t node;	    // For a view that draws itself: the one under the cursor.
	struct error *err;  // It is shown in the view's place.
	bool is_built, is_arranged;
};

// Each function but arrange() is optional. Without draw(), the view is its sheet.
struct view_type {
	const char *name;
	const char *hints; // "KEY meaning", with tabs between them.
	size_t size;

	// What depends on the profile, the options and the subject.
	struct error *(*build)(struct view *view, struct tui *tui);
	// What also depends on the search, the size of the screen, or the view's own keys.
	struct error *(*arrange)(struct view *view, struct tui *tui);
	// Releases what those two made, and keeps the reader's choices. deinit() releases these.
	void (*clear)(struct view *view);
	void (*deinit)(struct view *view);

	void (*draw)(struct view *view, struct tui *tui, struct area area);
	// For the row below, before the name of the chosen node.
	void (*describe)(struct view *view, struct tui *tui, struct pen *pen);
	// Returns false for a key that is not its own.
	bool (*press)(struct view *view, struct tui *tui, int key);
};

extern const struct view_type flame_view, table_view, tree_view, calls_view, source_view,
	stacks_view, timeline_view, filters_view, keys_view, about_view;

void view_init(struct view *view, enum view_index index, struct scene *shared);
void view_clear(struct view *view);
void view_deinit(struct view *view);

// Each does only what is still to be done. The second also arranges it.
void view_build(struct view *view, struct tui *tui);
void view_prepare(struct view *view, struct tui *tui);

// In the sheet's scene, or NO_INDEX.
uint32_t view_chosen_node(const struct view *view);

// Those stored in the profile, and those of loading and filtering it; a line each.
void view_add_warnings(const struct scene *scene, struct buffer *out);
