#include "base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/cpu.h"
#include "base/memory.h"

enum { FIRST_SLOTS = 64 };

uint64_t hash_bytes(const void *data, size_t len)
{
	return XXH3_64bits(data, len);
}

struct hash128 hash_bytes_128(const void *data, size_t len)
{
	if (len > XXH3_MIDSIZE_MAX && cpu_level() >= CPU_AVX2) // Shorter ones use no vectors.
		return hash_bytes_128_avx2(data, len);
	XXH128_hash_t hash = XXH3_128bits(data, len);
	return (struct hash128){.low = hash.low64, .high = hash.high64};
}

void hash_index_deinit(struct hash_index *index)
{
	free(index->slots);
	*index = (struct hash_index){0};
}

static void place(struct hash_index *index, struct hash_slot slot)
{
	size_t at = slot.hash & index->mask;
	while (index->slots[at].item_plus_one)
		at = (at + 1) & index->mask;
	index->slots[at] = slot;
}

void hash_index_reserve(struct hash_index *index, size_t count)
{
	size_t slot_count = index->slots ? index->mask + 1 : FIRST_SLOTS;
	if (index->slots && count <= slot_count / 2)
		return;
	while (count > slot_count / 2)
		slot_count *= 2;

	struct hash_index old = *index;
	index->slots = NEW_ARRAY(struct hash_slot, slot_count);
	index->mask = slot_count - 1;
	for (size_t i = 0; old.slots && i <= old.mask; i++)
		if (old.slots[i].item_plus_one)
			place(index, old.slots[i]);
	free(old.slots);
}

void hash_index_insert(struct hash_index *index, const struct hash_probe *probe, uint32_t item)
{
	if (UNLIKELY(item == NO_INDEX))
		memory_exhausted();
	if (UNLIKELY(++index->count > index->mask / 2))
		hash_index_reserve(index, index->count);
	place(index, (struct hash_slot){.hash = probe->hash, .item_plus_one = item + 1});
}

void number_map_deinit(struct number_map *map)
{
	free(map->slots);
	*map = (struct number_map){0};
}

void number_map_reserve(struct number_map *map, size_t count)
{
	struct number_map old = *map;
	size_t slot_count = old.slots ? old.mask + 1 : FIRST_SLOTS;
	if (old.slots && count < slot_count / 2)
		return;
	while (count >= slot_count / 2)
		slot_count *= 2;
	map->slots = NEW_ARRAY(struct number_slot, slot_count);
	map->mask = slot_count - 1;
	for (size_t i = 0; old.slots && i <= old.mask; i++)
		if (old.slots[i].value_plus_one)
			*number_map_slot(map, old.slots[i].key) = old.slots[i];
	free(old.slots);
}
