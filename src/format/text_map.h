// format/text_map.h: remembers what a piece of text stood for, so that it is parsed only once.
#pragma once

#include "base/arena.h"
#include "base/hash.h"
#include "base/vec.h"

struct text_entry {
	const char *key;
	uint32_t key_len, value;
};

// All zeros is empty. It copies its keys, which keeps them close together in the cache.
struct text_map {
	struct hash_index index;
	VEC(struct text_entry) entries;
	struct arena keys;
};

static inline void text_map_deinit(struct text_map *map)
{
	hash_index_deinit(&map->index);
	vec_deinit(&map->entries);
	arena_deinit(&map->keys);
}

// Returns NO_INDEX for an unknown key.
static inline uint32_t text_map_get(const struct text_map *map, struct span key)
{
	struct hash_probe probe = hash_index_probe(&map->index, hash_bytes(key.data, key.len));
	for (uint32_t i; hash_index_next(&map->index, &probe, &i);) {
		const struct text_entry *entry = &map->entries.items[i];
		if (span_equal((struct span){entry->key, entry->key_len}, key))
			return entry->value;
	}
	return NO_INDEX;
}

// The key must be new. Returns `value`.
static inline uint32_t text_map_put(struct text_map *map, struct span key, uint32_t value)
{
	if (key.len > UINT32_MAX)
		return value;
	struct hash_probe probe = hash_index_probe(&map->index, hash_bytes(key.data, key.len));
	hash_index_insert(&map->index, &probe, (uint32_t)map->entries.len);
	vec_push(&map->entries, {arena_copy(&map->keys, key).data, (uint32_t)key.len, value});
	return value;
}
