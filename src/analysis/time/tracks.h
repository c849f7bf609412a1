// analysis/time/tracks.h: a profile's intervals, by thread and in order of time.
// Make it once for a view; lanes, flame charts and the slowest calls are then quick to get.
#pragma once

#include "model/times.h"

// One thread or goroutine. What the labels do not say is 0.
struct track {
	str_id name;	// As in "worker-3 (tid 412)" or "goroutine 17". Never 0.
	str_id thread;	// The bare name, or for a goroutine the function that it started in.
	str_id process; // Its `command`, or else its `process`.
	int64_t pid, id;
	bool is_goroutine;
	bool is_crowd; // Several at once that have no ids, so their calls cannot be told apart.
	bool is_base;  // Of a diff.
	size_t first, count;	// Its intervals, by start. There is at least one.
	struct time_range life; // From its first interval to the end of its last.
};

struct track_table {
	struct profile *view;
	VEC(struct track) tracks; // By when they begin, then by pid and id.
	interval_vec intervals;
	bool *is_waiting; // By sample.
};

// It interns names in the view, which must outlive the table and keep its samples.
// A view without times gives no tracks.
void track_table_init(struct track_table *table, struct profile *view);
void track_table_deinit(struct track_table *table);

// Replaces the content of `sequence` by the track's intervals within the range, made to follow one
// another. Where times have been coarsened, intervals overlap, and here each gets its share.
void track_sequence(const struct track_table *table, uint32_t track, struct time_range range,
		    interval_vec *sequence);
