// analysis/time/flame_chart.h: one thread's calls, in order of time.
#pragma once

#include "analysis/nodes.h"
#include "analysis/time/tracks.h"

// An unbroken stretch under one frame. Calls with no sample between them are one slice.
struct slice {
	int64_t start, duration;
	int64_t waiting; // How much of the duration.
	uint32_t node;
	uint32_t depth; // 0 for a root.
};

// By start, and each before those that it calls.
typedef VEC(struct slice) slice_vec;

struct flame_chart_request {
	const struct node_table *nodes; // Of the table's view.
	uint32_t track;
	struct time_range range; // Slices are clipped to it.
	// What one pixel or cell stands for; 0 gives every slice. Otherwise time goes in steps of
	// this, each shown as the stack that had most of it, so the size goes by what can be seen.
	int64_t resolution;
};

// The caller releases the result with vec_deinit().
slice_vec flame_chart_build(const struct track_table *table,
			    const struct flame_chart_request *request);
