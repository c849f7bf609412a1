// store/batch.h: profiles taken apart for a store, which writes them together.
// What they share is held once per day, since retention goes by days. All zeros is empty.
#pragma once

#include "model/profile.h"
#include "store/selector.h"

// Keys are hashed, and sent to ClickHouse, as they lie in memory.
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the store's format is little-endian");

// A part, or a stack, whose bytes are the keys of its frames.
struct piece {
	uint64_t key;
	int32_t day;
	struct span bytes;
};

struct piece_set {
	VEC(struct piece) list;
	struct number_map places;
};

struct batch_sample {
	uint64_t stack, labels; // The key of a stack, and that of a part or 0.
	int64_t value;
};

// The samples of one type. Those whose value is 0 are left out.
struct batch_column {
	uint64_t series; // The key of the type, the unit and the profile's labels.
	struct span type, unit;
	int64_t total;
	VEC(struct batch_sample) samples;
};

struct batch_profile {
	struct hash128 id;
	int64_t time, duration;
	int32_t day;
	uint64_t header; // The key of a part.
	struct span labels;
	VEC(struct batch_column) columns;
};

struct store_batch {
	VEC(struct batch_profile) profiles; // No id stands twice.
	struct piece_set stacks, parts;
	struct number_map profile_places, days;
	struct arena bytes;
	size_t size;
};

// Leaves it empty.
void batch_deinit(struct store_batch *batch);

// It is an error if the profile cannot be stored.
struct error *batch_check(const struct profile *profile);

// Checks the profile, and gives a hash of its content, labels and time.
struct error *batch_identify(const struct profile *profile, const store_labels *labels,
			     struct hash128 *id_out);

// Copies what it needs. The profile must have passed the check. Without an id, it gets the one that
// batch_identify() would give it now.
void batch_add(struct store_batch *batch, const struct profile *profile, const store_labels *labels,
	       const struct hash128 *id);

uint64_t batch_series_key(struct span type, struct span unit, const store_labels *labels);

// Whether it is time to write it.
bool batch_is_full(const struct store_batch *batch);

// An index of the list, or NO_INDEX.
uint32_t batch_find(const struct piece_set *pieces, uint64_t key, int32_t day);
