// model/interval_log.h: gives a profile its intervals as they happen, in bounded memory.
//
// A thread that stays in one stack takes one interval. At the bound, time is divided into ever
// wider windows, in each of which a sample's intervals become one. No weight is lost by that.
#pragma once

#include "model/times.h"

// The bound is this, or two for each sample if that is more.
enum { INTERVAL_LOG_LIMIT = 1 << 20 };

struct interval_log {
	struct profile *profile;
	size_t limit;
	int64_t slack;	  // How much of an interval may be empty, and it still goes on.
	int64_t window;	  // 0 until the times are coarsened.
	index_vec latest; // By sample: its last interval, or NO_INDEX.
};

// `resolution` is the time between two samples. The caller sets the ends of the axis.
void interval_log_init(struct interval_log *log, struct profile *profile, int64_t resolution);
void interval_log_deinit(struct interval_log *log);

// They should come roughly in order of time. A duration or weight below 1 counts as 1.
void interval_log_add(struct interval_log *log, struct interval interval);

// Call this after anything else has changed the profile's intervals.
void interval_log_reindex(struct interval_log *log);
