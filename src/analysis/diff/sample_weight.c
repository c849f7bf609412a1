#include "analysis/diff/sample_weight.h"

#include <math.h>

// K different counts are all multiples of D with a chance of about 1 in D^K. The bar is high since
// people write round numbers.
#define LEAST_ODDS 1e20

// No profiler takes so many samples of its average stack.
#define MOST_MEAN_COUNT 250000.0

// A few round times in nanoseconds beat any odds, but would make a handful of samples.
enum { FEWEST_SAMPLES = 30 };

enum { ENOUGH_VALUES = 67 }; // For those odds, even if the divisor is 2.

struct numbers {
	uint64_t divisor;
	uint64_t distinct[ENOUGH_VALUES];
	size_t distinct_count, count;
	double sum;
};

static void add_number(struct numbers *numbers, uint64_t value)
{
	numbers->count++;
	numbers->sum += (double)value;
	if (numbers->divisor == 1)
		return;
	for (uint64_t rest = value; rest;) {
		uint64_t next = numbers->divisor % rest;
		numbers->divisor = rest;
		rest = next;
	}
	size_t i = 0;
	while (i < numbers->distinct_count && numbers->distinct[i] != value)
		i++;
	if (i == numbers->distinct_count && i < ENOUGH_VALUES)
		numbers->distinct[numbers->distinct_count++] = value;
}

// The common divisor, or 0 if it may be chance.
static double find_period(const struct numbers *numbers)
{
	double divisor = (double)numbers->divisor, count = (double)numbers->distinct_count;
	bool is_telling = count > 1 && pow(divisor, count) >= LEAST_ODDS;
	return is_telling && numbers->sum >= FEWEST_SAMPLES * divisor ? divisor : 0;
}

void sample_weight_infer(const struct profile *profile, size_t column, double weights_out[SIDES])
{
	AUTO_FREE uint8_t *marks = labels_find_marks(profile);
	struct numbers sides[SIDES] = {0}, both = {0};
	for (size_t i = 0; i < profile->samples.len; i++) {
		uint64_t value = magnitude(profile_values(profile, i)[column]);
		if (!value)
			continue;
		add_number(&sides[side_of(marks[profile->samples.items[i].label_set])], value);
		add_number(&both, value);
	}
	bool is_known = true;
	for (enum side side = 0; side < SIDES; side++) {
		double period = find_period(&sides[side]);
		weights_out[side] = MAX(period ? period : find_period(&both), 1);
		is_known &= sides[side].sum / weights_out[side] <=
			    MOST_MEAN_COUNT * (double)sides[side].count;
	}
	// One side alone was weighted, or the other has too few stacks to tell.
	if (!is_known || (weights_out[BEFORE] > 1) != (weights_out[AFTER] > 1))
		weights_out[BEFORE] = weights_out[AFTER] = 0;
}
