// analysis/diff/comparison.h: before and after for each node of a profile that has a -diff_base.
#pragma once

#include "analysis/nodes.h"
#include "base/error.h"

// The chance that any change at all is called real when nothing has changed.
#define FALSE_ALARM_LEVEL 0.05

struct comparison_request {
	const struct profile *whole; // Before the filters, for the totals.
	struct node_table *nodes;
	size_t column;
	bool is_cumulative;
	bool normalizes; // Scale the sources to the base's total.
};

struct change {
	uint32_t node;
	int64_t before, after;
	bool is_new, is_gone; // One side has it in no stack at all.
	bool exceeds_noise;
};

static inline int64_t change_size(const struct change *change)
{
	return (int64_t)((uint64_t)change->after - (uint64_t)change->before);
}

struct comparison {
	VEC(struct change) changes; // Largest first, for each node that has a value on either side.
	int64_t before, after;	    // Of what the filters left.
	int64_t whole_before, whole_after; // Whatever the filters.
	double scale;			   // What the sources were multiplied by.
	// The numbers of samples that were taken. If they are unknown, nothing exceeds noise.
	bool has_counts;
	uint64_t count_before, count_after;
	bool are_counts_inferred; // From a divisor that the values share.
};

MAKES_ERROR struct error *comparison_lacks_base(void);

// That is the error if the profile has no base.
struct error *comparison_init(struct comparison *comparison,
			      const struct comparison_request *request);

static inline void comparison_deinit(struct comparison *comparison)
{
	vec_deinit(&comparison->changes);
}
