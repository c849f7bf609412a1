#include "format/text/text_map.h"

#include "format/text/separators.h"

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
			*text_map_slot(map, (struct text_key){old.slots[i].high,
							      old.slots[i].low}) = old.slots[i];
	free(old.slots);
}

uint32_t text_map_put(struct text_map *map, struct text_key key, uint32_t value)
{
	if (map->count++ >= map->mask / 2)
		grow(map);
	*text_map_slot(map, key) = (struct text_slot){key.high, key.low, value + 1};
	return value;
}

static inline void add_field(text_field_vec *fields, struct span text, struct span field)
{
	struct text_key key = text_map_key(field);
	vec_reserve(fields, 1);
	cpu_prefetch_to_write(fields->items + fields->len, TEXT_FIELDS_AHEAD_BYTES);
	fields->items[fields->len++] = (struct text_field){
		key.high, key.low, (uint32_t)(field.data + field.len - text.data)};
}

void text_map_split(struct span text, char separator, text_field_vec *fields)
{
	if (text.len >= UINT32_MAX)
		memory_exhausted();
	struct splitter splitter;
	splitter_init(&splitter, text, separator);
	for (struct span field; splitter_next(&splitter, &field);)
		add_field(fields, text, field);
	if (splitter.rest.len)
		add_field(fields, text, splitter.rest);
}
