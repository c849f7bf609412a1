#include "analysis/totals.h"

#include "model/labels.h"

struct totals totals_count(const struct profile *view, struct measure measure,
			   const bool *is_counted)
{
	AUTO_FREE uint8_t *marks = labels_find_marks(view);
	struct totals totals = {0};
	for (size_t i = 0; i < view->samples.len; i++) {
		uint8_t mark = marks[view->samples.items[i].label_set];
		if ((is_counted && !is_counted[i]) || mark & MARK_CUM_ONLY)
			continue;
		struct weight weight = measure_sample(measure, view, i);
		weight_add(&totals.total, weight);
		totals.base -= mark & MARK_BASE ? weight.sum : 0;
		totals.has_values |= weight.sum != 0;
		totals.has_negatives |= weight.sum < 0;
	}
	return totals;
}
