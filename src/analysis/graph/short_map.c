#include "analysis/graph/short_map.h"

// A word is four lanes of 16 bits. The lowest has a count and these flags, and the codes end in the
// highest. If there are more than three, the upper lanes are an index of `long_runs`.
enum { COUNT_MASK = 3, IS_LONG = 4, STARTS_WITH_GAP = 8 };
enum { LANES = 4, LANE_BITS = 16, LAST_LANE = (LANES - 1) * LANE_BITS, FRAMES_AHEAD = 32 };

void short_map_deinit(struct short_map *map)
{
	vec_deinit(&map->words);
	vec_deinit(&map->long_runs);
	vec_deinit(&map->long_codes);
}

void short_map_add(struct short_map *map, const uint16_t *codes, size_t count, bool starts_with_gap)
{
	uint64_t word = 0;
	if (count < LANES) {
		for (size_t i = 0; i < count; i++)
			word = word >> LANE_BITS | (uint64_t)codes[i] << LAST_LANE;
		word |= count;
	} else {
		word = (uint64_t)map->long_runs.len << LANE_BITS | IS_LONG;
		vec_push(&map->long_runs, {map->long_codes.len, count});
		vec_append(&map->long_codes, codes, count);
	}
	vec_push(&map->words, word | (starts_with_gap ? STARTS_WITH_GAP : 0));
}

static inline void store_lanes(uint16_t *out, uint64_t word)
{
	if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)
		memcpy(out, &word, sizeof(word));
	else
		for (size_t i = 0; i < LANES; i++)
			out[i] = (uint16_t)(word >> i * LANE_BITS);
}

// Makes room for `more` codes before those from `start` on, and returns where these then are.
static uint16_t *make_room(code_vec *room, uint16_t *start, size_t more)
{
	size_t offset = start ? (size_t)(start - room->items) : 0, len = room->len - offset;
	if (offset >= more)
		return start;
	vec_reserve(room, more + room->len);
	room->len = room->cap;
	return memmove(room->items + room->len - len, room->items + offset, len * sizeof(*start));
}

code_vec short_map_path(const struct short_map *map, const struct profile *profile, size_t sample,
			code_vec *room)
{
	if (profile->samples.items[sample].depth == 0)
		return (code_vec){0};
	const uint64_t *words = map->words.items;
	const uint32_t *frame = profile_stack(profile, &profile->samples.items[sample]);
	const uint32_t *end = frame + profile->samples.items[sample].depth;
	profile_prefetch_stack(profile, sample + SAMPLES_AHEAD);
	size_t ahead = MIN(FRAMES_AHEAD, profile->frames.items + profile->frames.len - end);

	// A stack has the leaf first, so the path is written from its end.
	uint16_t *start = make_room(room, room->len ? room->items + room->len : NULL,
				    (size_t)(end - frame + 1) * LANES);
	for (uint64_t gap = 0; frame < end; frame++) {
		uint64_t word = words[*frame];
		__builtin_prefetch(&words[frame[ahead]]);
		if (UNLIKELY(word & IS_LONG)) {
			const struct long_run *run = &map->long_runs.items[word >> LANE_BITS];
			start = make_room(room, start, run->count + (size_t)(end - frame) * LANES);
			start -= run->count;
			memcpy(start, map->long_codes.items + run->first,
			       run->count * sizeof(*start));
			start[run->count - 1] |= gap ? SHORT_GAP_FOLLOWS : 0;
		} else {
			// All lanes are copied: a loop over the true number would be mispredicted.
			store_lanes(start - LANES, word | gap);
			start -= word & COUNT_MASK;
		}
		gap = (word & STARTS_WITH_GAP) / STARTS_WITH_GAP * SHORT_GAP_FOLLOWS << LAST_LANE;
	}
	return (code_vec){start, (size_t)(room->items + room->len - start)};
}
