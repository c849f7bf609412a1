// analysis/graph/short_map.h: like a step map, for steps that fit in 16 bits. Most locations then
// take one word, so a stack is spelled out with one look-up for each frame.
#pragma once

#include "analysis/path.h"
#include "model/profile.h"

// What a code means is up to the user. A step whose code is SHORT_LEFT_OUT is no part of a path,
// and the next code gets the bit SHORT_AFTER_GAP. So if any step is left out, codes keep that bit
// clear.
enum { SHORT_LEFT_OUT = UINT16_MAX, SHORT_AFTER_GAP = 1 };

typedef VEC(uint16_t) code_vec;

// All zeros is empty.
struct short_map {
	uint64_t *words; // By location.
	uint16_t *codes;
};

// Whether the profile uses its locations often enough to repay the making of a map.
bool short_map_suits(const struct profile *profile);

// `code_of` is by step. Of a location's steps, all but the first must be inlined.
void short_map_init(struct short_map *map, const struct step_map *steps, const uint16_t *code_of);
void short_map_deinit(struct short_map *map);

// Replaces the content of `path` by the codes of a sample, root first, and returns whether the leaf
// is among them. Meanwhile it loads the words for `next_sample`, if there is such a one.
bool short_map_path(const struct short_map *map, const struct profile *profile, size_t sample,
		    size_t next_sample, code_vec *path);
