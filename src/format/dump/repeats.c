#include "format/dump/repeats.h"

void repeats_deinit(struct repeats *repeats)
{
	vec_deinit(&repeats->headed);
	vec_deinit(&repeats->bare);
}

// Returns the hash of the whole stack. Those of all its starts go into `starts`, unless it is NULL.
static uint64_t hash_stack(const struct profile *profile, uint32_t index, struct number_map *starts)
{
	const struct sample *sample = &profile->samples.items[index];
	uint64_t hash = 0;
	for (size_t i = 0; i < sample->depth; i++) {
		hash = hash_mix(hash, profile_stack(profile, sample)[i]);
		if (starts)
			number_map_intern(starts, hash, 0);
	}
	return hash;
}

void repeats_settle(struct repeats *repeats, struct profile *profile)
{
	CLEANUP(number_map_deinit) struct number_map starts = {0};
	for (size_t i = 0; repeats->bare.len && i < repeats->headed.len; i++)
		hash_stack(profile, repeats->headed.items[i], &starts);
	vec_for_each (sample, &repeats->bare) {
		if (number_map_get(&starts, hash_stack(profile, *sample, NULL)) != NO_INDEX) {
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
