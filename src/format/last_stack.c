#include "format/last_stack.h"

enum last_stack last_stack_judge(const struct profile *profile, const index_vec *stack)
{
	// Each code block of a document has a last stack, so the search has to be bounded.
	enum { MOST_SAMPLES = 4096 };
	enum last_stack verdict = LAST_STACK_UNKNOWN;
	size_t count = stack->len ? MIN(profile->samples.len, MOST_SAMPLES) : 0;
	for (size_t i = profile->samples.len - count; i < profile->samples.len; i++) {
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
