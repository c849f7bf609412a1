#include "format/text/last_stack.h"

// Each code block of a document has a last stack, so the search has to be bounded.
static size_t first_to_compare(const struct profile *profile)
{
	enum { MOST_SAMPLES = 4096 };
	return profile->samples.len - MIN(profile->samples.len, MOST_SAMPLES);
}

enum last_stack last_stack_judge(const struct profile *profile, const index_vec *stack)
{
	enum last_stack verdict = LAST_STACK_UNKNOWN;
	for (size_t i = first_to_compare(profile); stack->len && i < profile->samples.len; i++) {
		const struct sample *sample = &profile->samples.items[i];
		if (!sample->depth)
			continue;
		const uint32_t *frames = profile_stack(profile, sample);
		if (frames[sample->depth - 1] == vec_last(stack))
			return LAST_STACK_WHOLE;
		if (sample->depth > stack->len &&
		    memcmp(frames, stack->items, stack->len * sizeof(*frames)) == 0)
			verdict = LAST_STACK_CUT;
	}
	return verdict;
}

static struct function root_of(const struct profile *profile, const uint32_t *frames, size_t depth)
{
	const struct line *line =
		depth ? profile_lines(profile, &profile->locations.items[frames[depth - 1]]) : NULL;
	return line ? profile->functions.items[line->function] : (struct function){0};
}

struct span last_stack_root(const struct profile *profile, const index_vec *stack)
{
	return profile_text(profile, root_of(profile, stack->items, stack->len).name);
}

static enum last_stack judge_frames(const struct profile *profile, const uint32_t *frames,
				    size_t depth, root_judge *judge)
{
	struct function root = root_of(profile, frames, depth);
	return root.name ? judge(profile_text(profile, root.name), profile_text(profile, root.file))
			 : LAST_STACK_UNKNOWN;
}

enum last_stack last_stack_judge_root(const struct profile *profile, const index_vec *stack,
				      root_judge *judge)
{
	enum last_stack verdict = judge_frames(profile, stack->items, stack->len, judge);
	if (verdict != LAST_STACK_CUT)
		return verdict;
	for (size_t i = first_to_compare(profile); i < profile->samples.len; i++) {
		const struct sample *sample = &profile->samples.items[i];
		if (judge_frames(profile, profile_stack(profile, sample), sample->depth, judge) ==
		    LAST_STACK_CUT)
			return LAST_STACK_UNKNOWN;
	}
	return LAST_STACK_CUT;
}
