// analysis/graph/calls.h: the direct callers and callees of some nodes.
#pragma once

#include "analysis/graph/order.h"

struct calls {
	struct graph graph; // It shows those of the nodes that have samples, the largest cum first.
	struct adjacency callers, callees; // Heaviest first.
};

// It crops `view`, which is the table's profile, to the frames around these nodes. So only their
// own sums and calls are right.
void calls_init(struct calls *calls, struct profile *view, struct node_table *nodes,
		struct measure measure, const index_vec *subjects);
void calls_deinit(struct calls *calls);
