// store/pin.h: see struct store_pin in store/query.h.
#pragma once

#include "store/backend.h"

struct store_pin {
	VEC(struct series) series; // Without their texts.
	struct number_map places;  // By key.
};

// Fills an all-zero pin.
struct error *pin_read(struct store_pin *pin, struct store *store, int64_t until);

// Gives a series the count and times that it had. It returns false for one that was not there.
bool pin_rewind(const struct store_pin *pin, struct series *series);
