#include "store/pin.h"

static struct error *note_series(void *context, const struct series *series)
{
	struct store_pin *pin = context;
	number_map_intern(&pin->places, series->key, (uint32_t)pin->series.len);
	vec_push(&pin->series, {series->key, .profile_count = series->profile_count,
				.first = series->first, .last = series->last});
	return NULL;
}

struct error *pin_read(struct store_pin *pin, struct store *store, int64_t until)
{
	return store->backend->read_series(store, NULL, (struct time_range){ALL_TIME.from, until},
					   &(struct visitor){pin, .series = note_series});
}

bool pin_rewind(const struct store_pin *pin, struct series *series)
{
	uint32_t place = number_map_get(&pin->places, series->key);
	if (place == NO_INDEX)
		return false;
	const struct series *pinned = &pin->series.items[place];
	series->profile_count = pinned->profile_count;
	series->first = pinned->first;
	series->last = pinned->last;
	return true;
}
