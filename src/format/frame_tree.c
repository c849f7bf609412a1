#include "format/frame_tree.h"

#include "format/fractions.h"
#include "model/interval_log.h"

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
		node->sample = NO_INDEX;
		if (!has_value)
			continue;
		TRY(walk_to_root(&walk, tree, node));
		node->sample =
			builder_sample(builder, walk.stack.items, walk.stack.len, node->label_set);
		TRY(builder_add_values(builder, node->sample, values));
	}
	return NULL;
}

void frame_tree_add_times(const frame_tree *tree, const frame_stay_vec *stays, double resolution,
			  struct profile *profile)
{
	double first = INFINITY, last = -INFINITY, shortest = INFINITY;
	vec_for_each (stay, stays) {
		if (!(stay->from <= stay->until))
			return;
		first = MIN(first, stay->from);
		last = MAX(last, stay->until);
		shortest = stay->until > stay->from ? MIN(shortest, stay->until - stay->from)
						    : shortest;
	}
	if (!(last - first >= 1 && last - first < (double)TIMES_MAX))
		return;
	CLEANUP(interval_log_deinit) struct interval_log log;
	interval_log_init(&log, profile,
			  llround(MIN(resolution > 0 ? resolution : shortest, last - first)));
	profile->axis.until = llround(last - first);
	vec_for_each (stay, stays) {
		uint32_t sample = tree->items[stay->node].sample;
		int64_t start = MIN(llround(stay->from - first), profile->axis.until - 1);
		int64_t duration = llround(stay->until - first) - start;
		if (sample != NO_INDEX)
			interval_log_add(&log,
					 (struct interval){start, duration, duration, sample});
	}
}
