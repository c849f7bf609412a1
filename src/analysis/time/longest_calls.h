// analysis/time/longest_calls.h: the longest unbroken stretches under some functions.
#pragma once

#include "analysis/time/flame_chart.h"

struct long_call {
	uint32_t track;
	uint32_t place; // In the flame chart of the track.
	struct slice slice;
	// Where most of it went: the heaviest callee, then that one's, for as long as a callee has
	// more than its caller's own time, and a third of the stretch.
	index_vec callees;
	int64_t callee_time; // Under the last of them.
};

struct longest_calls {
	VEC(struct long_call) items; // Longest first.
	size_t count;		     // Of all the stretches.
	int64_t median;
};

// `is_chosen` is by node. A function's recursive calls are part of its outermost. A limit of 0
// keeps all. Crowds are left out.
void longest_calls_init(struct longest_calls *calls, const struct track_table *table,
			const struct node_table *nodes, const bool *is_chosen, size_t limit);
void longest_calls_deinit(struct longest_calls *calls);
