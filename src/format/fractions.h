// format/fractions.h: counts that are not whole numbers. A profile holds them in millionths.
#pragma once

#include <math.h>

#include "model/profile.h"
#include "model/units.h"

// What one column's values add up to. All zeros is none.
struct fractions {
	long double total;
	bool has_any;
};

static inline void fractions_note(struct fractions *fractions, long double value)
{
	fractions->total += fabsl(value);
	fractions->has_any |= fabsl(value - roundl(value)) * MICROCOUNTS >= 0.5L;
}

// Changes the column's unit if need be, and returns the factor for its values. Beside a total that
// is too large for that, fractions weigh nothing.
static inline int64_t fractions_choose_unit(struct fractions fractions, struct profile *profile,
					    size_t column)
{
	str_id *unit = &profile->sample_types.items[column].unit;
	if (!fractions.has_any || fractions.total * MICROCOUNTS > 0x1p60L ||
	    !span_is(profile_text(profile, *unit), "count"))
		return 1;
	*unit = profile_intern(profile, SPAN(MICROCOUNT_UNIT));
	return MICROCOUNTS;
}
