// store/costs.h: what each group of series, such as a service, costs in a range and before it.
#pragma once

#include "store/backend.h"

// The times of the profiles that it looks at.
struct time_range costs_reach(const struct cost_query *query);

struct error *costs_read(struct store *store, const struct cost_query *query,
			 struct store_costs *costs);
