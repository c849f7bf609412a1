// analysis/graph/short_map.h: like a step map, for steps that fit in 16 bits. Most locations then
// take one word, so a stack is spelled out with one look-up for each frame.
#pragma once

#include "base/cpu.h"
#include "model/profile.h"

enum { SHORT_MAP_MAX_CODE = UINT16_MAX - 2 };

// All zeros is empty.
struct short_map {
	u64_vec words;	     // By location.
	index_vec long_runs; // Each is a count, and so many codes.
};

void short_map_deinit(struct short_map *map);

// Gives the next location its codes, which mean what the caller likes. There is one at least.
void short_map_add(struct short_map *map, const uint32_t *codes, size_t count);

// Reads the paths of consecutive samples. Start from {map, profile, first, end, cpu_level()}.
struct short_paths {
	const struct short_map *map;
	const struct profile *profile;
	size_t next, end;
	enum cpu_level level;

	u64_vec words; // Of several samples, so that the cache misses of looking them up overlap.
	size_t taken;
	index_vec codes;
};

void short_paths_deinit(struct short_paths *paths);

// The codes of the sample `next`, root first. It then moves on. The caller may overwrite them.
index_vec short_paths_take(struct short_paths *paths);
