#include "format/text/text_map.h"

#include "base/memory.h"

enum { FIRST_SLOTS = 256, PAGE_BYTES = 4096 };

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

size_t text_map_split(const struct text_map *map, struct span *rest, char separator,
		      struct text_piece *pieces_out, size_t most)
{
	const char *start = rest->data;
	size_t left = rest->len, count = 0;
	for (; left && count < most; count++) {
		const char *end = memchr(start, separator, left);
		size_t len = end ? (size_t)(end - start) : left, step = len + (end != NULL);
		// The processor does not fetch across pages by itself.
		__builtin_prefetch(start + MIN(left, PAGE_BYTES));
		__builtin_prefetch(start + MIN(left, PAGE_BYTES + CACHE_LINE_BYTES));
		pieces_out[count].text = (struct span){start, len};
		pieces_out[count].key = text_map_key(map, (struct span){start, len});
		start += step;
		left -= step;
	}
	*rest = (struct span){start, left};
	return count;
}
