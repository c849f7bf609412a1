#include "format/dump/native/repeats.h"

#include "format/text/last_stack.h"
#include "unwind/unwind.h"

void repeats_deinit(struct repeats *repeats)
{
	vec_deinit(&repeats->headed);
	vec_deinit(&repeats->bare);
}

// Replaces the content of `starts` by the hashes of the first frame, of the first two, and so on.
static void hash_starts(const struct profile *profile, uint32_t index, u64_vec *starts)
{
	const struct sample *sample = &profile->samples.items[index];
	starts->len = 0;
	index_vec stack = {profile_stack(profile, sample), sample->depth};
	stack.len -= span_is(last_stack_root(profile, &stack), UNWIND_INCOMPLETE_FRAME);
	for (size_t i = 0; i < stack.len; i++)
		vec_push(starts, hash_mix(i ? vec_last(starts) : 0, stack.items[i]));
}

// Either command may have had a limit on its frames, so either stack may be the other's start.
void repeats_settle(struct repeats *repeats, struct profile *profile)
{
	CLEANUP(number_map_deinit) struct number_map headed_starts = {0}, headed = {0};
	CLEANUP(vec_deinit) u64_vec starts = {0};
	for (size_t i = 0; repeats->bare.len && i < repeats->headed.len; i++) {
		hash_starts(profile, repeats->headed.items[i], &starts);
		vec_for_each (start, &starts)
			number_map_intern(&headed_starts, *start, 0);
		if (starts.len)
			number_map_intern(&headed, vec_last(&starts), 0);
	}
	vec_for_each (sample, &repeats->bare) {
		hash_starts(profile, *sample, &starts);
		bool is_repeat =
			starts.len && number_map_get(&headed_starts, vec_last(&starts)) != NO_INDEX;
		vec_for_each (start, &starts)
			is_repeat |= number_map_get(&headed, *start) != NO_INDEX;
		if (is_repeat) {
			--*profile_values(profile, *sample);
			repeats->has_uncounted = true;
		}
	}
	repeats->headed.len = repeats->bare.len = 0;
}

static bool is_counted(void *profile, UNUSED struct sample *sample, size_t index)
{
	return *profile_values(profile, index) != 0;
}

void repeats_finish(struct repeats *repeats, struct profile *profile)
{
	repeats_settle(repeats, profile);
	if (repeats->has_uncounted)
		profile_retain_samples(profile, is_counted, profile);
}
