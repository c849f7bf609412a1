// object/queries.h: addresses to look up, sorted so that one pass over a table answers them all.
#pragma once

#include "base/vec.h"

struct query {
	uint64_t address;
	uint32_t number; // Its place among the addresses that the caller gave.
	bool is_filler;	 // It is known to lie in a thunk or in padding, so DWARF hardly has an
			 // entry.
};

typedef VEC(struct query) query_vec;

void queries_sort(query_vec *queries);

// The index of the first query at or after the address; their count if there is none.
static inline size_t queries_from(const query_vec *queries, uint64_t address)
{
	size_t low = 0, high = queries->len;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (queries->items[middle].address < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

// Whether there is a query at this index, and it lies before the address.
static inline bool queries_has_below(const query_vec *queries, size_t i, uint64_t address)
{
	return i < queries->len && queries->items[i].address < address;
}
