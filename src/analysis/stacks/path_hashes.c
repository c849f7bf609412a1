#include "analysis/stacks/path_hashes.h"

#include "base/parallel.h"

enum { SAMPLES_PER_PART = 20000 };

// The hash is a polynomial of the nodes, so that a location adds all of its own in one step.
struct polynomial {
	uint32_t factor, term;
};

struct hash_job {
	const struct profile *profile;
	const struct polynomial *by_location;
	size_t parts;
	uint32_t *hashes;
};

static struct polynomial *hash_locations(const struct step_map *map, size_t count)
{
	const uint32_t base = 0x9e3779b5;
	struct polynomial *by_location = NEW_ARRAY(struct polynomial, count);
	for (size_t i = 0; i < count; i++) {
		struct polynomial sum = {1, 0};
		for (uint32_t at = map->ends.items[i + 1];
		     at-- > map->ends.items[i];) { // Leaf first.
			uint32_t node = (uint32_t)hash_mix(0, step_node(map->steps.items[at]));
			sum = (struct polynomial){sum.factor * base, sum.term * base + node};
		}
		by_location[i] = sum;
	}
	return by_location;
}

static void hash_part(void *context, size_t part)
{
	const struct hash_job *job = context;
	const struct profile *profile = job->profile;
	size_t end = parallel_split(profile->samples.len, job->parts, part + 1);
	for (size_t i = parallel_split(profile->samples.len, job->parts, part); i < end; i++) {
		profile_prefetch_stack(profile, i + SAMPLES_AHEAD);
		const uint32_t *stack = profile_stack(profile, &profile->samples.items[i]);
		uint32_t hash = 0;
		for (size_t depth = 0; depth < profile->samples.items[i].depth; depth++) {
			struct polynomial own = job->by_location[stack[depth]];
			hash = hash * own.factor + own.term;
		}
		job->hashes[i] = (uint32_t)hash_mix(0, hash);
	}
}

uint32_t *path_hashes_create(const struct node_table *nodes)
{
	const struct profile *profile = nodes->profile;
	AUTO_FREE struct polynomial *by_location =
		hash_locations(&nodes->steps, profile->locations.len);
	struct hash_job job = {profile, by_location, profile->samples.len / SAMPLES_PER_PART + 1,
			       NEW_ARRAY(uint32_t, profile->samples.len)};
	parallel_for(job.parts, parallel_cores(), hash_part, &job);
	return job.hashes;
}
