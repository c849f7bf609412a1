// analysis/path.h: a stack as the nodes that it passes, root first, with inlined calls spelled out.
#pragma once

#include "base/vec.h"

// One frame of a path: a node, and whether it was inlined into the frame before it.
typedef uint32_t path_step;
typedef index_vec path_vec;

#define NO_STEP NO_INDEX

static inline uint32_t step_node(path_step step)
{
	return step >> 1;
}

static inline bool step_is_inlined(path_step step)
{
	return step & 1;
}

static inline path_step step_to(uint32_t node, bool is_inlined)
{
	return node << 1 | is_inlined;
}

// The steps of each location, outermost first. All zeros is empty.
struct step_map {
	index_vec ends; // Of each location's steps, after a leading 0.
	path_vec steps;
};

void step_map_deinit(struct step_map *map);

// Call this before the first location's steps are pushed, and after each location's.
void step_map_end_location(struct step_map *map);

// Replaces the content of `path`. The stack is of locations, the leaf first.
void step_map_expand(const struct step_map *map, const uint32_t *stack, size_t depth,
		     path_vec *path);
