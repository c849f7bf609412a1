#include "analysis/stacks/nameless_runs.h"

// By location: its node if that is its only one and has no name, else NO_INDEX. NULL if none has.
static uint32_t *find_nameless(const struct node_table *nodes)
{
	size_t count = nodes->profile->locations.len;
	const struct step_map *map = &nodes->steps;
	uint32_t *nameless = NULL;
	for (size_t i = 0; i < count; i++) {
		uint32_t first = map->ends.items[i], index = step_node(map->steps.items[first]);
		const struct node *node = &nodes->nodes.items[index];
		if (map->ends.items[i + 1] != first + 1 || node->name || node->file)
			continue;
		if (!nameless)
			nameless = memory_no_indexes(count);
		nameless[i] = index;
	}
	return nameless;
}

bool nameless_runs_fold(struct profile *view, const struct node_table *nodes)
{
	AUTO_FREE uint32_t *nameless = find_nameless(nodes);
	if (!nameless)
		return false;
	bool has_run = false;
	index_vec frames = {0};
	vec_own(&view->samples);
	vec_for_each (sample, &view->samples) {
		const uint32_t *stack = profile_stack(view, sample);
		size_t first = frames.len;
		for (size_t i = 0; i < sample->depth; i++)
			if (i == 0 || nameless[stack[i]] == NO_INDEX ||
			    nameless[stack[i]] != nameless[stack[i - 1]])
				vec_push(&frames, stack[i]);
		has_run |= frames.len - first < sample->depth;
		sample->first_frame = first;
		sample->depth = (uint32_t)(frames.len - first);
	}
	vec_deinit(&view->frames);
	view->frames = frames;
	return has_run;
}
