#include "model/times.h"

int64_t times_share(int64_t value, __int128_t part, __int128_t whole)
{
	if (part == 0 || part == whole)
		return part ? value : 0;
	for (; whole > INT64_MAX; whole >>= 1)
		part >>= 1;
	return (int64_t)((value * part + (value < 0 ? -whole : whole) / 2) / whole);
}

int64_t interval_weight_before(const struct interval *interval, int64_t time)
{
	int64_t elapsed = MAX(MIN(time, interval_end(interval)), interval->start) - interval->start;
	return interval->weight == interval->duration
		       ? elapsed
		       : times_share(interval->weight, elapsed, interval->duration);
}

void times_drop(struct profile *profile)
{
	profile->axis = (struct time_axis){0};
	vec_deinit(&profile->intervals);
}

void times_keep_column(struct profile *profile, size_t column)
{
	size_t kept = 0;
	vec_own(&profile->intervals);
	vec_for_each (interval, &profile->intervals)
		if (profile_values(profile, interval->sample)[column])
			profile->intervals.items[kept++] = *interval;
	profile->intervals.len = kept;
}

// Of one sample's intervals.
struct weights {
	__int128_t before_from, before_until, all;
};

static bool is_cut(const struct profile *profile, size_t sample, const bool *is_chosen)
{
	return !is_chosen || is_chosen[profile->samples.items[sample].label_set];
}

static void cut_intervals(struct profile *profile, struct time_range range, const bool *is_chosen,
			  struct weights *weights)
{
	interval_vec kept = {0};
	vec_for_each (interval, &profile->intervals) {
		if (!is_cut(profile, interval->sample, is_chosen)) {
			vec_push(&kept, *interval);
			continue;
		}
		int64_t before_from = interval_weight_before(interval, range.from),
			before_until = interval_weight_before(interval, range.until);
		struct weights *sums = &weights[interval->sample];
		sums->before_from += before_from;
		sums->before_until += before_until;
		sums->all += interval->weight;
		int64_t start = MAX(interval->start, range.from);
		if (before_until > before_from)
			vec_push(&kept, {start, MIN(interval_end(interval), range.until) - start,
					 before_until - before_from, interval->sample});
	}
	vec_deinit(&profile->intervals);
	profile->intervals = kept;
}

void times_cut(struct profile *profile, struct time_range range, const bool *is_chosen)
{
	assert(!profile->is_frozen && range.from <= range.until);
	AUTO_FREE struct weights *weights = NEW_ARRAY(struct weights, profile->samples.len);
	cut_intervals(profile, range, is_chosen, weights);
	vec_own(&profile->values);
	for (size_t i = 0; i < profile->samples.len; i++) {
		if (!is_cut(profile, i, is_chosen))
			continue;
		struct weights sums = weights[i];
		if (!sums.all) // A sample without intervals counts as taken at the start.
			sums = (struct weights){profile->axis.from < range.from,
						profile->axis.from < range.until, 1};
		int64_t *values = profile_values(profile, i);
		// Each end is rounded by itself, so that its neighbour agrees.
		for (size_t column = 0; column < profile->sample_types.len; column++)
			values[column] = times_share(values[column], sums.before_until, sums.all) -
					 times_share(values[column], sums.before_from, sums.all);
	}
}

struct time_range times_within_axis(const struct profile *profile, struct time_range range)
{
	int64_t from = MIN(MAX(profile->axis.from, range.from), profile->axis.until);
	return (struct time_range){from, MAX(MIN(profile->axis.until, range.until), from)};
}

void times_narrow_axis(struct profile *profile, struct time_range range)
{
	struct time_axis *axis = &profile->axis;
	if (range.from <= axis->from && range.until >= axis->until)
		return;
	range = times_within_axis(profile, range);
	axis->from = range.from;
	axis->until = range.until;
	if (axis->origin)
		profile->time_nanos = axis->origin + axis->from;
	// Between merged recordings lies time that none of them covers.
	int64_t length = axis->until - axis->from;
	profile->duration_nanos =
		profile->duration_nanos ? MIN(profile->duration_nanos, length) : length;
}

void times_shift(struct profile *profile, int64_t nanos)
{
	if (!nanos)
		return;
	vec_own(&profile->intervals);
	vec_for_each (interval, &profile->intervals)
		interval->start += nanos;
	profile->axis.from += nanos;
	profile->axis.until += nanos;
	profile->axis.origin -= profile->axis.origin ? nanos : 0;
}
