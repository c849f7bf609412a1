// report/page/totals.h: a sum of samples, as JSON.
#pragma once

#include "analysis/totals.h"
#include "report/page/page.h"

void page_totals_write(struct page *page, const char *key, const struct totals *totals);
