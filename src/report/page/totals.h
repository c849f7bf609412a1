// report/page/totals.h: the sum of some samples, on both sides of a diff.
#pragma once

#include "report/page/page.h"

struct page_totals {
	struct weight total; // In a diff, the change.
	int64_t base;
	bool has_values, has_negatives;
};

// `is_counted` is by sample; NULL means all.
struct page_totals page_totals_count(const struct page *page, const bool *is_counted);

void page_totals_write(struct page *page, const char *key, const struct page_totals *totals);
