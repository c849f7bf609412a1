#include "report/page/totals.h"

#include "model/labels.h"

struct page_totals page_totals_count(const struct page *page, const bool *is_counted)
{
	const struct profile *view = page->nodes.profile;
	AUTO_FREE uint8_t *marks = labels_find_marks(view);
	struct page_totals totals = {0};
	for (size_t i = 0; i < view->samples.len; i++) {
		uint8_t mark = marks[view->samples.items[i].label_set];
		if ((is_counted && !is_counted[i]) || mark & MARK_CUM_ONLY)
			continue;
		struct weight weight = measure_sample(page->report->measure, view, i);
		weight_add(&totals.total, weight);
		totals.base -= mark & MARK_BASE ? weight.sum : 0;
		totals.has_values |= weight.sum != 0;
		totals.has_negatives |= weight.sum < 0;
	}
	return totals;
}

void page_totals_write(struct page *page, const char *key, const struct page_totals *totals)
{
	struct json_writer *json = &page->json;
	json_write_open(json_write_key(json, key), '{');
	json_write_integer(json_write_key(json, "value"), weight_value(totals->total));
	json_write_integer(json_write_key(json, "base"), totals->base);
	json_write_close(json, '}');
}
