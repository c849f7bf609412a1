#include "report/page/totals.h"

#include "model/labels.h"

bool page_is_diff(const struct page *page)
{
	const struct profile *whole = page->report->whole;
	AUTO_FREE uint8_t *marks = labels_find_marks(whole);
	AUTO_FREE bool *is_in_use = labels_sets_in_use(whole);
	for (size_t set = 0; set < whole->label_sets.len; set++)
		if (is_in_use[set] && marks[set] & MARK_BASE)
			return !page->report->measure.is_mean;
	return false;
}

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
