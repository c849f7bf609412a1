// base/sort.h: stable sorting by keys, for lists that grow with a profile.
//
// Sorting by comparison follows each item's pointers about log n times, and those are cache misses
// once the list is long. Here a key is read once, and only for items that tie on the keys before
// it.
#pragma once

#include "base/span.h"
#include "base/vec.h"

// One of the two is set. Numbers ascend, and texts go bytewise; they must outlive the sorting.
struct sort_key {
	uint64_t (*number)(const void *item, void *context);
	struct span (*text)(const void *item, void *context);
};

// The first key decides first. Items that tie on all keys keep their order.
void sort_by_keys(void *items, size_t count, size_t item_size, const struct sort_key *keys,
		  size_t key_count, void *context);

// As in vec_sort_by(&rows, strings, {.number = heaviest_first}, {.text = name_of_row}).
#define vec_sort_by(vec, context, ...)                                                             \
	({                                                                                         \
		const struct sort_key keys_[] = {__VA_ARGS__};                                     \
		sort_by_keys((vec)->items, (vec)->len, VEC_ITEM_SIZE(vec), keys_,                  \
			     ARRAY_LEN(keys_), context);                                           \
	})

// Keys for numbers that have a sign, or that are to descend.
static inline uint64_t sort_signed(int64_t value)
{
	return (uint64_t)value ^ UINT64_C(1) << 63;
}

static inline uint64_t sort_descending(uint64_t key)
{
	return ~key;
}
