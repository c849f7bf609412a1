// analysis/time/lanes.h: how much each thread, pool or process ran and waited, over time.
#pragma once

#include "analysis/time/tracks.h"
#include "base/buffer.h"

enum lane_grouping {
	LANES_AUTO, // The first of the next three that needs no more than `lane_limit` lanes.
	LANES_BY_THREAD,
	LANES_BY_POOL, // A process's threads whose names differ only in a number at the end.
	LANES_BY_PROCESS,
	LANES_BY_PROGRAM, // Processes whose commands start with the same word, as in a build.
};

struct lane_request {
	enum lane_grouping grouping;
	struct time_range range; // It is narrowed to the view's axis, so ALL_TIME will do.
	size_t bucket_count;	 // Above 0.
	size_t lane_limit;	 // Only so many, those that ran most, are kept. 0 means all.
};

// In nanoseconds, summed over the lane's threads, so they can exceed the time that went by.
struct activity {
	int64_t running, waiting;
};

struct lane {
	str_id name;
	index_vec tracks;	// Those with time in the range.
	uint32_t busiest;	// The track to draw a flame chart of.
	struct time_range life; // Within the range.
	struct activity total;
	struct activity *buckets; // They divide the range evenly.
};

struct lanes {
	enum lane_grouping grouping; // Never LANES_AUTO.
	struct time_range range;
	size_t bucket_count;
	VEC(struct lane) items; // By when they begin. A process's lanes stay together.
	size_t omitted_count;	// Beyond the limit.
	struct activity omitted;
};

// It interns names in the table's view.
void lanes_init(struct lanes *lanes, const struct track_table *table,
		const struct lane_request *request);
void lanes_deinit(struct lanes *lanes);

// Where a bucket begins. That of `bucket_count` is the end of the range.
int64_t lanes_bucket_start(const struct lanes *lanes, size_t bucket);

// A lane's name, with a process's command without the folders of its files.
void lanes_add_short_name(struct buffer *out, struct span name);
