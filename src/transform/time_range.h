// transform/time_range.h: narrows a view to a stretch of time, or makes it the diff of two.
#pragma once

#include "base/diag.h"
#include "model/times.h"

// The options of the same names, each FROM..UNTIL. The strings are borrowed; NULL or "" is unset.
struct time_ranges {
	const char *time_range, *base_time_range;
	bool normalizes;	  // The first is scaled to the total of the second.
	bool is_normalized_later; // By the report, so unequal lengths need no warning.
};

static inline bool time_ranges_are_set(const struct time_ranges *ranges)
{
	return span_of(ranges->time_range).len || span_of(ranges->base_time_range).len;
}

// If the view is a diff already, each side is cut, at offsets from its own start.
struct error *time_ranges_apply(struct profile *view, const struct time_ranges *ranges,
				struct diag *diag);

// Gives the errors that do not depend on a profile.
struct error *time_ranges_check(const struct time_ranges *ranges);

// The error says that `needer`, an option or a report, cannot do without times.
struct error *time_range_require_times(const struct profile *profile, const char *needer);

// An offset in seconds, as a range takes it, to the precision that the axis has: "1.52s".
void time_range_add_offset(struct buffer *out, const struct time_axis *axis, int64_t offset);
