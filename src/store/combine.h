// store/combine.h: how the profiles of a selection become one: a sum, a rate, an average, or the
// latest.
#pragma once

#include "store/selection.h"

// Which profiles it takes to answer the query.
enum reach combine_reach(const struct store_query *query);

// All zeros is empty.
struct combination {
	struct buffer description; // For the legend. A plain sum of everything has none.
	int64_t rate_nanos;	   // As in struct profile.
	bool is_snapshot, is_average;
};

void combination_deinit(struct combination *combination);

// Keeps the entries that count, which may be none, and gives them weights if they need any.
void combine_entries(struct selection *selection, const struct store_query *query,
		     struct combination *combination);
