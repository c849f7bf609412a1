// store/sums.h: the samples of a selection, added up by stack and labels.
#pragma once

#include "store/selection.h"

struct sum {
	uint64_t stack, labels; // References of the back end.
	uint32_t group;
	int64_t value;
	double weighted;
};

typedef VEC(struct sum) sum_vec;

// `groups` has a number for each series, and only samples of one group are added together.
// Entries count by their weights, if they have any.
// The result is sorted and has no zeros. It is an error unless it adds up to the totals that were
// recorded with the profiles, so lost samples never pass for a smaller sum.
struct error *sums_read(struct store *store, const struct selection *selection,
			const uint32_t *groups, sum_vec *sums);

// The times of the selection's profiles, of which there must be some.
struct time_range sums_range(const struct selection *selection);
