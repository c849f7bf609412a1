// analysis/measure.h: which value of a sample a report counts, and sums of it.
#pragma once

#include "base/error.h"
#include "model/profile.h"

struct measure {
	size_t column;
	bool is_mean; // Sums are shown divided by those of column 0.
};

struct weight {
	int64_t sum, divisor; // The divisor is 0 unless the measure is a mean.
};

static inline struct weight measure_sample(struct measure measure, const struct profile *profile,
					   size_t sample)
{
	const int64_t *values = profile_values(profile, sample);
	return (struct weight){values[measure.column], measure.is_mean ? values[0] : 0};
}

// Sums of distinct samples cannot overflow once measure_total() has passed. Others wrap.
static inline int64_t wrapping_add(int64_t a, int64_t b)
{
	return (int64_t)((uint64_t)a + (uint64_t)b);
}

static inline void weight_add(struct weight *to, struct weight more)
{
	to->sum = wrapping_add(to->sum, more.sum);
	to->divisor = wrapping_add(to->divisor, more.divisor);
}

// The weight or nothing, without a branch: whether a stack recurses cannot be predicted.
static inline struct weight weight_if(bool condition, struct weight weight)
{
	return (struct weight){weight.sum & -(int64_t)condition,
			       weight.divisor & -(int64_t)condition};
}

static inline bool weight_is_zero(struct weight weight)
{
	return weight.sum == 0 && weight.divisor == 0;
}

// The number to show.
static inline int64_t weight_value(struct weight weight)
{
	if (weight.divisor == -1) // INT64_MIN / -1 would trap.
		return (int64_t)(0 - (uint64_t)weight.sum);
	return weight.divisor ? weight.sum / weight.divisor : weight.sum;
}

// What percentages are of: the sum of absolute values, and with -diff_base of the base's alone.
// It is an error if the values are so large that any sum of them could overflow.
struct error *measure_total(struct measure measure, const struct profile *profile,
			    int64_t *total_out);
