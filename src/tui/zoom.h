// tui/zoom.h: the call tree that the flame graph and the tree both show, and the place in it.
#pragma once

#include "analysis/stacks/tree_zoom.h"
#include "tui/scene.h"

enum zoom_find { FOUND_THIN = 1, FOUND_BELOW = 2 };

// The scene's latest trees are kept, so that going back costs nothing.
enum { KEPT_TREES = 32 };

struct kept_tree {
	uint64_t request; // A hash.
	size_t zoom_depth;
	tree_box_vec boxes;
};

// All zeros is the whole tree, not yet built.
struct zoom {
	u64_vec keys;	// Of the nodes on the way to the root.
	size_t skipped; // The root's widest children, which are left out so that the others show.
	bool is_paged, is_inverted;
	uint64_t cursor; // The id of a box, or of its thin children.

	// These are made from a scene.
	struct scene *scene;
	int columns;
	index_vec path;
	struct call_tree_request request;
	struct kept_tree kept[KEPT_TREES];
	size_t kept_count;
	tree_box_vec boxes; // Borrowed from those.
	uint64_t *ids;	    // By box: it names the whole path, so it outlasts a zoom or a filter.
	uint8_t *finds;	    // By box, for the search.
	char *searched;
};

static inline uint64_t zoom_thin_id(uint64_t id)
{
	return id + 1;
}

// Makes whatever is missing, fine enough for so many columns.
struct error *zoom_build(struct zoom *zoom, struct scene *scene, int columns);

// Releases what was made from the scene, and keeps the place.
void zoom_leave_scene(struct zoom *zoom);
void zoom_deinit(struct zoom *zoom);

// The cursor's box, or else the root.
uint32_t zoom_find_cursor(const struct zoom *zoom, bool *is_thin_out);

// The name of a box. The unzoomed root is "all".
struct span zoom_name(const struct zoom *zoom, uint32_t box);

// After these it must be built again. The last two return false if there is nothing to undo.
void zoom_to_box(struct zoom *zoom, uint32_t box);
void zoom_to_thin_children(struct zoom *zoom, uint32_t box, size_t shown_children);
void zoom_invert(struct zoom *zoom);
bool zoom_out(struct zoom *zoom);
bool zoom_reset(struct zoom *zoom);

// A row with the way to the root, if there is one. It takes that row off the area.
void zoom_draw_path(const struct zoom *zoom, struct area *area);
