#include "format/frame_tree.h"

#include "format/fractions.h"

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

struct error *frame_tree_add_samples(frame_tree *tree, struct builder *builder)
{
	struct profile *profile = builder->profile;
	int64_t factors[FRAME_TREE_WEIGHTS] = {0};
	for (size_t i = 0; i < profile->sample_types.len; i++) {
		struct fractions fractions = {0};
		vec_for_each (node, tree)
			fractions_note(&fractions, node->weights[i]);
		factors[i] = fractions_choose_unit(fractions, profile, i);
	}
	CLEANUP(walk_deinit) struct walk walk = {0};
	vec_for_each (node, tree) {
		int64_t values[FRAME_TREE_WEIGHTS];
		bool has_value = false;
		for (size_t i = 0; i < profile->sample_types.len; i++) {
			long double whole = roundl(node->weights[i] * factors[i]);
			if (!(whole >= -0x1p63L && whole < 0x1p63L))
				return error_new("a value overflows 64 bits");
			values[i] = (int64_t)whole;
			has_value |= values[i] != 0;
		}
		if (!has_value)
			continue;
		TRY(walk_to_root(&walk, tree, node));
		node->sample =
			builder_sample(builder, walk.stack.items, walk.stack.len, node->label_set);
		TRY(builder_add_values(builder, node->sample, values));
	}
	return NULL;
}
