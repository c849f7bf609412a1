#include "analysis/path.h"

// How many steps are copied for a location, whatever it has: a loop over the true number would be
// mispredicted at every inlined call.
enum { BLOCK_STEPS = 4 };

enum { PREFETCH_FRAMES = 256 };

void step_map_deinit(struct step_map *map)
{
	vec_deinit(&map->ends);
	vec_deinit(&map->steps);
}

void step_map_end_location(struct step_map *map)
{
	vec_push(&map->ends, (uint32_t)map->steps.len);
	vec_reserve(&map->steps, BLOCK_STEPS);
}

void step_map_expand(const struct step_map *map, const uint32_t *stack, size_t depth,
		     path_vec *path)
{
	const uint32_t *ends = map->ends.items;
	const path_step *steps = map->steps.items;
	// Each stack is read backwards, so the processor does not foresee that the next follows it.
	for (size_t ahead = 0; ahead < depth; ahead += CACHE_LINE_BYTES / sizeof(*stack))
		prefetch_at(stack, (PREFETCH_FRAMES + ahead) * sizeof(*stack));
	path->len = 0;
	vec_reserve(path, depth * BLOCK_STEPS);
	path_step *items = path->items;
	size_t len = 0;
	while (depth--) {
		size_t first = ends[stack[depth]], count = ends[stack[depth] + 1] - first;
		if (LIKELY(count <= BLOCK_STEPS)) {
			memcpy(items + len, steps + first, BLOCK_STEPS * sizeof(*steps));
		} else {
			path->len = len;
			vec_reserve(path, count + depth * BLOCK_STEPS);
			items = path->items;
			memcpy(items + len, steps + first, count * sizeof(*steps));
		}
		len += count;
	}
	path->len = len;
}
