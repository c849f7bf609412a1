// base/hash.h: hash functions, and two tables that lead to indexes of arrays kept elsewhere.
// Neither table can be walked, so no output depends on the order of hashes. All zeros is empty.
#pragma once

#include "base/macros.h"

// XXH3: the same on every machine and in every release.
uint64_t hash_bytes(const void *data, size_t len);

struct hash128 {
	uint64_t low, high;
};

struct hash128 hash_bytes_128(const void *data, size_t len);
struct hash128 hash_bytes_128_avx2(const void *data, size_t len); // The same, for that one to call.

// Folds one more number into a hash. Start from 0.
static inline uint64_t hash_mix(uint64_t hash, uint64_t value)
{
	__uint128_t product = (__uint128_t)(hash ^ value ^ 0x2d358dccaa6c78a5) * 0x9e3779b97f4a7c15;
	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

// Finds items by hash, and leaves comparing them to the caller:
//
//	struct hash_probe probe = hash_index_probe(&index, hash);
//	for (uint32_t i; hash_index_next(&index, &probe, &i);)
//		if (equal(items[i], wanted))
//			return i;
//	hash_index_insert(&index, &probe, new_item);
struct hash_index {
	struct hash_slot {
		uint32_t hash;
		uint32_t item_plus_one; // 0 in a free slot.
	} * slots;
	size_t mask, count;
};

struct hash_probe {
	uint32_t hash;
	size_t slot;
};

void hash_index_deinit(struct hash_index *index);

// Saves growing step by step on the way to `count` items.
void hash_index_reserve(struct hash_index *index, size_t count);

static inline struct hash_probe hash_index_probe(const struct hash_index *index, uint64_t hash)
{
	return (struct hash_probe){.hash = (uint32_t)hash, .slot = (uint32_t)hash & index->mask};
}

static inline bool hash_index_next(const struct hash_index *index, struct hash_probe *probe,
				   uint32_t *item_out)
{
	if (UNLIKELY(!index->slots))
		return false;
	for (struct hash_slot slot; (slot = index->slots[probe->slot]).item_plus_one;) {
		probe->slot = (probe->slot + 1) & index->mask;
		if (slot.hash == probe->hash) {
			*item_out = slot.item_plus_one - 1;
			return true;
		}
	}
	return false;
}

// Looking up many items takes a fraction of the time if their cache misses overlap. So for a batch
// of this size: prefetch each slot, then each guess's item, and only then look them up.
enum { HASH_BATCH = 32 };

static inline void hash_index_prefetch(const struct hash_index *index, uint64_t hash)
{
	prefetch_at(index->slots, hash_index_probe(index, hash).slot * sizeof(*index->slots));
}

// The first item with this hash, or NO_INDEX.
static inline uint32_t hash_index_guess(const struct hash_index *index, uint64_t hash)
{
	struct hash_probe probe = hash_index_probe(index, hash);
	if (UNLIKELY(!index->slots))
		return NO_INDEX;
	// Many an item is one slot further, and a branch on that would be mispredicted.
	struct hash_slot first = index->slots[probe.slot];
	probe.slot = (probe.slot + ((first.hash != probe.hash) & (first.item_plus_one != 0))) &
		     index->mask;
	uint32_t item;
	return hash_index_next(index, &probe, &item) ? item : NO_INDEX;
}

void hash_index_insert(struct hash_index *index, const struct hash_probe *probe, uint32_t item);

// Maps 64-bit numbers to indexes.
struct number_map {
	struct number_slot {
		uint64_t key;
		uint32_t value_plus_one; // 0 in a free slot.
	} * slots;
	size_t mask, count;
};

void number_map_deinit(struct number_map *map);

// Saves growing step by step on the way to `count` keys.
void number_map_reserve(struct number_map *map, size_t count);

static inline struct number_slot *number_map_slot(const struct number_map *map, uint64_t key)
{
	size_t at = hash_mix(0, key) & map->mask;
	while (map->slots[at].value_plus_one && map->slots[at].key != key)
		at = (at + 1) & map->mask;
	return &map->slots[at];
}

static inline void number_map_prefetch(const struct number_map *map, uint64_t key)
{
	prefetch_at(map->slots, (hash_mix(0, key) & map->mask) * sizeof(*map->slots));
}

// Returns NO_INDEX for an unknown key.
static inline uint32_t number_map_get(const struct number_map *map, uint64_t key)
{
	return map->slots ? number_map_slot(map, key)->value_plus_one - 1 : NO_INDEX;
}

// Returns the key's value. An unknown key first gets `value`, which must not be NO_INDEX.
static inline uint32_t number_map_intern(struct number_map *map, uint64_t key, uint32_t value)
{
	if (UNLIKELY(map->count >= map->mask / 2))
		number_map_reserve(map, map->count + 1);
	struct number_slot *slot = number_map_slot(map, key);
	if (!slot->value_plus_one) {
		*slot = (struct number_slot){.key = key, .value_plus_one = value + 1};
		map->count++;
	}
	return slot->value_plus_one - 1;
}

// A key made of two indexes.
static inline uint64_t number_pair(uint32_t first, uint32_t second)
{
	return (uint64_t)first << 32 | second;
}
