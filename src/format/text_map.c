#include "format/text_map.h"

#include "base/memory.h"

enum { FIRST_SLOTS = 256 };

void text_map_deinit(struct text_map *map)
{
	free(map->slots);
}

static void grow(struct text_map *map)
{
	struct text_map old = *map;
	size_t slot_count = old.slots ? (old.mask + 1) * 2 : FIRST_SLOTS;
	map->slots = NEW_ARRAY(struct text_slot, slot_count);
	map->mask = slot_count - 1;
	for (size_t i = 0; old.slots && i <= old.mask; i++)
		if (old.slots[i].value_plus_one)
			*text_map_slot(map, (struct hash128){old.slots[i].low, old.slots[i].high}) =
				old.slots[i];
	free(old.slots);
}

uint32_t text_map_put(struct text_map *map, struct hash128 key, uint32_t value)
{
	if (map->count++ >= map->mask / 2)
		grow(map);
	*text_map_slot(map, key) = (struct text_slot){key.high, (uint32_t)key.low, value + 1};
	return value;
}
