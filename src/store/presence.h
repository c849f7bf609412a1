// store/presence.h: when each series was live, as the times of its profiles show.
//
// A profile stands for its series until the next one. Where none follows soon, it stands for the
// series' usual interval, and the series is then gone. Time in which no series was live is not
// covered, and counts in no average.
#pragma once

#include "store/backend.h"

// The time that one profile stands for.
struct presence {
	struct time_range range;
	int64_t interval;	 // The usual time between the profiles of its series, around it.
	uint32_t previous, next; // The entries beside it in its series, or NO_INDEX.
};

typedef VEC(struct time_range) time_range_vec;

// All zeros is empty.
struct presences {
	VEC(struct presence) list; // One for each entry.
	time_range_vec covered;	   // Apart, and in order.
};

void presences_deinit(struct presences *presences);

// The entries are in the order of their times.
void presences_find(struct presences *presences, const entry_vec *entries);

// How many nanoseconds of the range are covered.
double presences_covered(const struct presences *presences, struct time_range range);

// Whether this is the newest profile of a series that is still live at the newest of all.
// `last_arrival` is when the newest series began.
bool presence_is_latest(const struct presences *presences, const entry_vec *entries, size_t index,
			int64_t last_arrival);
