// format/text/text_map.h: remembers what a piece of text stood for, so that it is parsed only once.
//
// A text is known by 96 bits of its hash and is not kept. Comparing it would double the misses of
// the cache, and among a billion texts two agree by chance less than once in 10^11 runs.
#pragma once

#include "base/hash.h"
#include "base/span.h"

// All zeros is empty.
struct text_map {
	struct text_slot {
		uint64_t high;
		uint32_t low;
		uint32_t value_plus_one; // 0 in a free slot.
	} * slots;
	size_t mask, count;
};

void text_map_deinit(struct text_map *map);

static inline struct text_slot *text_map_slot(const struct text_map *map, struct hash128 hash)
{
	size_t at = (uint32_t)hash.low & map->mask;
	while (map->slots[at].value_plus_one &&
	       (map->slots[at].high != hash.high || map->slots[at].low != (uint32_t)hash.low))
		at = (at + 1) & map->mask;
	return &map->slots[at];
}

// Also starts to fetch the key's slot. Make many keys before looking them up, and the waits
// overlap.
static inline struct hash128 text_map_key(const struct text_map *map, struct span text)
{
	struct hash128 key = hash_bytes_128(text.data, text.len);
	if (LIKELY(map->slots))
		__builtin_prefetch(&map->slots[(uint32_t)key.low & map->mask]);
	return key;
}

struct text_piece {
	struct span text;
	struct hash128 key;
};

// Takes up to `most` fields off `rest`, as span_next_field() does, and makes their keys.
size_t text_map_split(const struct text_map *map, struct span *rest, char separator,
		      struct text_piece *pieces_out, size_t most);

// Returns NO_INDEX for an unknown key.
static inline uint32_t text_map_get(const struct text_map *map, struct hash128 key)
{
	return LIKELY(map->slots) ? text_map_slot(map, key)->value_plus_one - 1 : NO_INDEX;
}

// The key must be new. Returns `value`.
uint32_t text_map_put(struct text_map *map, struct hash128 key, uint32_t value);
