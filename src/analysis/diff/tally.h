// analysis/diff/tally.h: adds up a diff's samples by side and by run, in all and for each node.
#pragma once

#include "analysis/diff/noise.h"
#include "analysis/diff/sampling.h"
#include "analysis/nodes.h"

// One value on one side.
struct tally {
	int64_t sum; // Of all runs, unscaled.
	struct draws draws;
	// Each run is multiplied by its scale in these.
	double scaled_sum, scaled_squares; // Of the runs before `run`.
	double run_sum;
	uint32_t run;
};

struct node_tally {
	struct tally sides[SIDES];
	bool is_present[SIDES];
	uint32_t last_sample;
};

// The runs are numbered through both sides, those before first.
struct runs {
	uint32_t counts[SIDES];
	double *scales; // By run.
	size_t column;
	struct sampling sampling;
	double smallest_value; // Of any sample, but for 0.
	bool has_base;
};

// With `normalizes`, each run is scaled to the mean total of the runs before.
void runs_init(struct runs *runs, const struct profile *whole, size_t column, bool normalizes);

static inline void runs_deinit(struct runs *runs)
{
	free(runs->scales);
}

void tally_total(const struct runs *runs, const struct profile *profile,
		 struct tally totals_out[SIDES]);

// By node. The caller frees the result.
struct node_tally *tally_cum(const struct runs *runs, const struct node_table *nodes);

// Replaces the result of tally_cum() by the flat values. `is_present` stays.
void tally_flat(const struct runs *runs, const struct node_table *nodes,
		struct node_tally *tallies);

void tally_estimate(const struct runs *runs, const struct tally tallies[SIDES],
		    struct estimate estimates_out[SIDES]);
