// analysis/diff/noise.h: whether a value differs between the sides of a diff by more than chance.
#pragma once

#include "base/macros.h"

enum side { BEFORE, AFTER, SIDES };

// What is known of one value on one side. All but `squares` are of the mean of the side's runs.
struct estimate {
	double mean;
	double sampling_variance;
	double squares; // The sum of the squared distances of the runs from the mean.
};

// A change must pass each of the tests that apply.
struct noise {
	bool has_sampling_test, has_spread_test;
	double sample_worth[SIDES]; // What one sample adds to a mean. Only their ratio counts.
	double runs[SIDES];
	double least_spread; // Runs that agree better than this deviation do so by luck.
};

static inline bool noise_is_judged(const struct noise *noise)
{
	return noise->has_sampling_test || noise->has_spread_test;
}

// The chance of so large a difference, either way, if nothing has changed.
double noise_p_value(const struct noise *noise, const struct estimate sides[SIDES]);

// The least growth of the mean before that would have a p-value of at most `level`.
double noise_least_growth(const struct noise *noise, const struct estimate sides[SIDES],
			  double level);
