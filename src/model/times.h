// model/times.h: when the samples were taken. Equal stacks still share a sample, and its intervals
// say when, so a report that ignores time never touches them.
#pragma once

#include "codec/times.h"
#include "model/profile.h"

// No offset, duration or weight is beyond this, which is 36 years, so a few can be added.
#define TIMES_MAX (INT64_C(1) << 60)

static inline bool times_are_known(const struct profile *profile)
{
	return profile->axis.resolution > 0;
}

static inline int64_t interval_end(const struct interval *interval)
{
	return interval->start + interval->duration;
}

// The value times part / whole, rounded. It never falls as `part` grows, and is exact at both ends.
int64_t times_share(int64_t value, __int128_t part, __int128_t whole);

// The part of its weight that lies before `time`.
int64_t interval_weight_before(const struct interval *interval, int64_t time);

void times_drop(struct profile *profile);

// Removes the intervals of the samples that have no value in this column. Where a profile has
// several kinds of event, each kind covers the same time.
void times_keep_column(struct profile *profile, size_t column);

// Leaves each sample the part of its values that lies in the range, and clips its intervals.
// Adjacent ranges add up to the whole, exactly. With `is_chosen`, which is by label set, only those
// samples are cut. No sample is removed, and the axis stays.
void times_cut(struct profile *profile, struct time_range range, const bool *is_chosen);

// The part of the range that the axis covers, which may be empty.
struct time_range times_within_axis(const struct profile *profile, struct time_range range);

// Makes the axis, the profile's time and its duration those of what lies in the range.
void times_narrow_axis(struct profile *profile, struct time_range range);

// Adds `nanos` to every offset. The times of day stay.
void times_shift(struct profile *profile, int64_t nanos);
