// analysis/graph/short_map.h: like a step map, for steps that fit in 16 bits. Most locations then
// take one word, so a stack is spelled out with one look-up for each frame.
#pragma once

#include "model/profile.h"

// What a code means is up to the user, but for this bit in a map with gaps: steps were left out
// after this one.
enum { SHORT_GAP_FOLLOWS = 1 };

typedef VEC(uint16_t) code_vec;

// Of codes that do not fit in their word.
struct long_run {
	size_t first, count;
};

// All zeros is empty.
struct short_map {
	u64_vec words; // By location.
	VEC(struct long_run) long_runs;
	code_vec long_codes;
};

void short_map_deinit(struct short_map *map);

// Gives the next location its codes, outermost first. Without any, it must start with a gap.
void short_map_add(struct short_map *map, const uint16_t *codes, size_t count,
		   bool starts_with_gap);

// The codes of a sample, root first. They lie in `room`, and the caller may overwrite them.
// It is quickest on consecutive samples.
code_vec short_map_path(const struct short_map *map, const struct profile *profile, size_t sample,
			code_vec *room);
