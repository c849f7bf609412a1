#include "format/frame_tree.h"

#include <math.h>

// A tree of n nodes can stand for n * n / 2 frames.
enum { MOST_FRAMES = 1 << 27 };

struct walk {
	index_vec stack;
	size_t steps;
};

static void walk_deinit(struct walk *walk)
{
	vec_deinit(&walk->stack);
}

static struct error *walk_to_root(struct walk *walk, const frame_tree *tree,
				  const struct frame_node *node)
{
	walk->stack.len = 0;
	for (size_t depth = 0; depth < tree->len; depth++) {
		if (++walk->steps > MOST_FRAMES)
			return error_new("the stacks have more than %d frames in all", MOST_FRAMES);
		if (node->location != NO_INDEX)
			vec_push(&walk->stack, node->location);
		if (node->parent == NO_INDEX)
			return NULL;
		node = &tree->items[node->parent];
	}
	return error_new("a node is its own ancestor");
}

struct error *frame_tree_add_samples(const frame_tree *tree, struct builder *builder,
				     struct diag *diag)
{
	const struct profile *profile = builder->profile;
	CLEANUP(walk_deinit) struct walk walk = {0};
	bool has_rounded_count = false;
	vec_for_each (node, tree) {
		int64_t values[FRAME_TREE_WEIGHTS];
		bool has_value = false;
		for (size_t i = 0; i < profile->sample_types.len; i++) {
			long double whole = roundl(node->weights[i]);
			if (!(whole >= -0x1p63L && whole < 0x1p63L))
				return error_new("a value overflows 64 bits");
			values[i] = (int64_t)whole;
			has_value |= values[i] != 0;
			has_rounded_count |=
				fabsl(whole - node->weights[i]) > 1e-6L &&
				span_is(profile_text(profile, profile->sample_types.items[i].unit),
					"count");
		}
		if (!has_value)
			continue;
		TRY(walk_to_root(&walk, tree, node));
		TRY(builder_add(builder, walk.stack.items, walk.stack.len, node->label_set,
				values));
	}
	if (has_rounded_count)
		diag_warn(diag, "the weights have fractions; each stack's sum is rounded");
	return NULL;
}
