// ingest/roster.h: the series that were pushed to within the last hour. It bounds their number, and
// keeps the baselines of those that send cumulative counters. Any thread may use it.
//
// Here a series is a set of labels with a list of sample types: what one client sends again and
// again.
#pragma once

#include "ingest/push.h"

struct roster;

// All services together may have this many times the series of one.
enum { ROSTER_FULL_SERVICES = 10 };

struct roster *roster_create(size_t max_per_service);
void roster_destroy(struct roster *roster);

// Notes the push, and turns cumulative counters into deltas, which may leave no sample type. A push
// that is repeated gets the same deltas. `is_full_out` tells whether an error is that of a limit.
struct error *roster_enter(struct roster *roster, struct arrival *arrival, int64_t now,
			   bool *is_full_out);

// Valid during the call that is given it.
struct sender {
	const char *service, *instance; // The first may be "".
	int64_t last_push;
	int64_t interval; // The longer of the last two gaps between its pushes, or 0.
};

// Once for each series.
void roster_visit(struct roster *roster, void (*visit)(void *context, const struct sender *sender),
		  void *context);

size_t roster_count(struct roster *roster);
