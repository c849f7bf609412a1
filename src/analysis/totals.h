// analysis/totals.h: the sum of some samples, on both sides of a diff.
#pragma once

#include "analysis/measure.h"

struct totals {
	struct weight total; // In a diff, the change.
	int64_t base;
	bool has_values, has_negatives;
};

// `is_counted` is by sample; NULL means all.
struct totals totals_count(const struct profile *view, struct measure measure,
			   const bool *is_counted);
