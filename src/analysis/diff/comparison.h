// analysis/diff/comparison.h: before and after for each node of a profile that has a -diff_base.
// With several runs on a side, its values are their means.
#pragma once

#include "analysis/diff/noise.h"
#include "analysis/diff/sampling.h"
#include "analysis/nodes.h"
#include "base/error.h"

struct comparison_request {
	const struct profile *whole; // Before the filters, for the totals.
	struct node_table *nodes;
	size_t column;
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

struct changes {
	VEC(struct change) list; // Largest first, for each node that has a value on either side.
	// The node that was heaviest before, and the least growth of it that would exceed noise.
	struct change heaviest;
	double least_growth;
};

struct comparison {
	struct changes flat, cum;
	struct change total; // Of what the filters left.
	double least_total_growth;
	int64_t whole_before, whole_after; // Whatever the filters.
	double scale;			   // What the sources were multiplied by.
	enum sampling_kind sampling;
	struct noise noise;	       // If it is not judged, nothing exceeds it.
	uint64_t sample_counts[SIDES]; // Those that were taken, if there is a sampling test.
};

MAKES_ERROR struct error *comparison_lacks_base(void);

// That is the error if the profile has no base.
struct error *comparison_init(struct comparison *comparison,
			      const struct comparison_request *request);

static inline void comparison_deinit(struct comparison *comparison)
{
	vec_deinit(&comparison->flat.list);
	vec_deinit(&comparison->cum.list);
}
