// format/text/text_map.h: remembers what a piece of text stood for, so that it is parsed only once.
//
// A text is known by 96 bits of its hash and is not kept. Comparing it would double the misses of
// the cache, and among a billion texts two agree by chance less than once in 10^11 runs.
#pragma once

#include "base/hash.h"
#include "base/span.h"
#include "base/vec.h"

struct text_key {
	uint64_t high;
	uint32_t low;
};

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

static inline struct text_slot *text_map_slot(const struct text_map *map, struct text_key key)
{
	size_t at = key.low & map->mask;
	while (map->slots[at].value_plus_one &&
	       (map->slots[at].high != key.high || map->slots[at].low != key.low))
		at = (at + 1) & map->mask;
	return &map->slots[at];
}

static inline struct text_key text_map_key(struct span text)
{
	struct hash128 hash = hash_bytes_128(text.data, text.len);
	return (struct text_key){hash.high, (uint32_t)hash.low};
}

// Starts to fetch the key's slot. Do so some keys ahead, and the waits overlap.
static inline void text_map_prefetch(const struct text_map *map, struct text_key key)
{
	prefetch_at(map->slots, (key.low & map->mask) * sizeof(*map->slots));
}

// It is small, since it may travel from one core to another.
struct text_field {
	uint64_t high;
	uint32_t low;
	uint32_t end; // Its offset in the text that was split.
};

typedef VEC(struct text_field) text_field_vec;

enum { TEXT_FIELDS_AHEAD_BYTES = 2048 }; // How far ahead a pass over fields fetches them.

// Appends the fields that span_next_field() would give.
void text_map_split(struct span text, char separator, text_field_vec *fields);

static inline struct text_key text_field_key(struct text_field field)
{
	return (struct text_key){field.high, field.low};
}

// `fields` are those of `text` alone.
static inline struct span text_field_text(struct span text, const struct text_field *fields,
					  size_t i)
{
	size_t start = i ? fields[i - 1].end + 1 : 0;
	return (struct span){text.data + start, fields[i].end - start};
}

// Returns NO_INDEX for an unknown key.
static inline uint32_t text_map_get(const struct text_map *map, struct text_key key)
{
	return LIKELY(map->slots) ? text_map_slot(map, key)->value_plus_one - 1 : NO_INDEX;
}

// The key must be new. Returns `value`.
uint32_t text_map_put(struct text_map *map, struct text_key key, uint32_t value);
