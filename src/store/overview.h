// store/overview.h: what can be said of a selection without reading its samples.
#pragma once

#include "store/selection.h"

// Needs only the series.
void overview_catalog(const struct selection *selection, struct store_catalog *catalog);

// Needs the entries too.
struct error *overview_totals(const struct selection *selection, struct time_range range,
			      size_t max_buckets, struct store_totals *totals);
