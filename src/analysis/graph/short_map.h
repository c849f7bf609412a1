// analysis/graph/short_map.h: like a step map, for steps that fit in 16 bits. Most locations then
// take one word, so a stack is spelled out with one look-up for each frame, or for each eight.
#pragma once

#include "base/cpu.h"
#include "model/profile.h"

enum { SHORT_MAP_MAX_CODE = UINT16_MAX - 2, SHORT_PATHS_BATCH = 32 };

// All zeros is empty.
struct short_map {
	u64_vec words;	     // By location.
	index_vec long_runs; // Each is a count, and so many codes.
};

void short_map_deinit(struct short_map *map);

// Gives the next location its codes, which mean what the caller likes. There is one at least.
void short_map_add(struct short_map *map, const uint32_t *codes, size_t count);

// Appends the codes of the stack's locations, from its last to its first.
void short_map_expand(const struct short_map *map, enum cpu_level level, const uint32_t *stack,
		      size_t depth, index_vec *out);

// Reads the paths of consecutive samples. It spells out several at a time, so that their cache
// misses overlap. Start from {map, profile, first, end}, and release `codes` at the end.
struct short_paths {
	const struct short_map *map;
	const struct profile *profile;
	size_t next, end;

	index_vec codes;
	size_t taken, filled, ends[SHORT_PATHS_BATCH + 1];
};

// For the sample `next`, which it then leaves behind. The caller may overwrite the codes.
index_vec short_paths_take(struct short_paths *paths);
