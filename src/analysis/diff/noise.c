#include "analysis/diff/noise.h"

#include <math.h>

#include "analysis/diff/significance.h"

// Values that have next to no variance count as this many samples.
#define MAX_COUNT 1e15

// If a value has not changed, its samples fall on the two sides in inverse proportion to what one
// is worth on each. Samples of unequal worth count as the number of equal ones that varies as much.
static double sampling_p_value(const struct noise *noise, const struct estimate sides[SIDES])
{
	const double *worth = noise->sample_worth;
	double before = fabs(sides[BEFORE].mean), after = fabs(sides[AFTER].mean);
	if (before + after == 0)
		return 1;
	double unit = (sides[BEFORE].sampling_variance / worth[BEFORE] +
		       sides[AFTER].sampling_variance / worth[AFTER]) /
		      (before + after);
	before /= worth[BEFORE];
	after /= worth[AFTER];
	unit = MAX(unit, (before + after) / MAX_COUNT);
	return significance_p_value((uint64_t)llround(before / unit),
				    (uint64_t)llround(after / unit),
				    worth[BEFORE] / (worth[BEFORE] + worth[AFTER]));
}

// Student's test. A test of ranks, as in benchstat, could show nothing with a few runs once it is
// corrected for the number of functions.
static double spread_p_value(const struct noise *noise, const struct estimate sides[SIDES])
{
	double freedom = noise->runs[BEFORE] + noise->runs[AFTER] - 2;
	double spread = sqrt((sides[BEFORE].squares + sides[AFTER].squares) / freedom);
	double error = MAX(spread, noise->least_spread) *
		       sqrt(1 / noise->runs[BEFORE] + 1 / noise->runs[AFTER]);
	double change = sides[AFTER].mean - sides[BEFORE].mean;
	return change == 0 ? 1 : significance_of_t(change / error, (uint64_t)freedom);
}

double noise_p_value(const struct noise *noise, const struct estimate sides[SIDES])
{
	if (!noise_is_judged(noise))
		return 1;
	return MAX(noise->has_sampling_test ? sampling_p_value(noise, sides) : 0,
		   noise->has_spread_test ? spread_p_value(noise, sides) : 0);
}

static bool would_show(const struct noise *noise, const struct estimate sides[SIDES], double growth,
		       double level)
{
	// What is added is sampled like what is there.
	const double *worth = noise->sample_worth;
	double mean = fabs(sides[BEFORE].mean) + fabs(sides[AFTER].mean);
	double unit = (sides[BEFORE].sampling_variance / worth[BEFORE] +
		       sides[AFTER].sampling_variance / worth[AFTER]) /
		      (mean ? mean : 1);
	struct estimate grown[] = {sides[BEFORE], sides[AFTER]};
	grown[AFTER].mean = grown[BEFORE].mean + growth;
	for (enum side side = 0; side < SIDES; side++)
		grown[side].sampling_variance = fabs(grown[side].mean) * worth[side] * unit;
	return noise_p_value(noise, grown) <= level;
}

double noise_least_growth(const struct noise *noise, const struct estimate sides[SIDES],
			  double level)
{
	double low = 0, high = 1;
	while (high < 0x1p62 && !would_show(noise, sides, high, level))
		high *= 2;
	for (int step = 0; step < 30; step++) {
		double middle = (low + high) / 2;
		if (would_show(noise, sides, middle, level))
			high = middle;
		else
			low = middle;
	}
	return high;
}
