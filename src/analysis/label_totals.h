// analysis/label_totals.h: how a profile's weight divides among the values of each label.
#pragma once

#include "analysis/measure.h"
#include "base/buffer.h"
#include "model/labels.h"

struct label_total {
	str_id key, value;
	struct weight weight;
	bool is_number;
	int64_t lowest, highest; // Of the numbers that are shown as `value`.
};

// Sorted by key, then largest first.
typedef VEC(struct label_total) label_total_vec;

// Numbers are named in `unit`, and those that look the same are joined; the names
// are interned in the view. The caller releases the result with vec_deinit().
label_total_vec label_totals_count(struct profile *view, struct measure measure,
				   const struct label_units *units, struct span unit);

// Adds the tagfocus that selects the numbers which are shown as one value.
void label_total_add_range(const struct profile *view, const struct label_units *units,
			   const struct label_total *total, struct buffer *filter);
