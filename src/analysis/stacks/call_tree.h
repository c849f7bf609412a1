// analysis/stacks/call_tree.h: the tree of a flame graph, built only as far down as it can be seen.
//
// The samples of a box are divided among its children, and a child that is too thin is not divided
// further. So memory goes by what is shown, where the whole tree can have millions of boxes.
#pragma once

#include "analysis/measure.h"
#include "analysis/nodes.h"
#include "analysis/stacks/thread_groups.h"

struct call_tree_request {
	struct node_table *nodes;
	struct measure measure;
	const index_vec *samples; // Those to use; NULL means all.
	bool is_inverted;	  // Paths run from the leaf, so children are callers.

	// If set, paths start after their first visit to `pivot`, and those without one are left
	// out.
	bool has_pivot;
	uint32_t pivot;
	// Only the paths that then go through these nodes count, from the last of them on.
	const uint32_t *zoom;
	size_t zoom_depth;

	// With a limit, the root has a page of its children however thin they are: so many, from
	// this place among the widest on. Only those after the page count as left out.
	size_t first_child, child_limit;

	// A box is left out if it is narrower than either of these.
	double min_share; // Of the root's width, or of its page's.
	uint64_t min_width;
	bool drops_negative; // So is one whose total is below 0.

	// A large tree may be grown on all cores. That changes only where its boxes are stored.
	bool may_share_work;
};

struct tree_sums {
	struct weight total; // In a diff, the change.
	int64_t base;	     // What a -diff_base had here; the sources have total + base.
	uint64_t width;	     // The sum of absolute values, so that children always fit.
};

struct tree_box {
	uint32_t node; // For the root, the pivot or the end of the zoom, or else NO_INDEX.
	uint32_t parent, depth;
	uint32_t first_child, child_count; // Widest first, then by name.
	uint32_t thin_count;		   // The children that were left out.
	bool is_inlined;		   // In every sample.
	struct tree_sums all;
	struct tree_sums self; // Of the paths that end here.
	struct tree_sums thin;
};

// The root is box 0, and every box comes after its parent.
typedef VEC(struct tree_box) tree_box_vec;

// The caller releases the result with vec_deinit(). The values must have passed measure_total().
tree_box_vec call_tree_build(const struct call_tree_request *request);

// The same for each group's samples, in place of the request's. `trees_out` has room for them all.
void call_tree_build_each(const struct call_tree_request *request, const thread_group_vec *threads,
			  tree_box_vec *trees_out);

// The box after `box` when each is followed by its children, or NO_INDEX after the last.
uint32_t call_tree_next(const tree_box_vec *tree, uint32_t box);
