// ingest/series_table.h: the series that were pushed to within the last hour. It bounds their
// number, and keeps the baselines of those that send cumulative counters. Any thread may use it.
//
// Here a series is a set of labels with a list of sample types: what one client sends again and
// again.
#pragma once

#include "ingest/push.h"

struct series_table;

// All services together may have this many times the series of one.
enum { SERIES_TABLE_FULL_SERVICES = 10 };

struct series_table *series_table_create(size_t max_per_service);
void series_table_destroy(struct series_table *table);

// Notes the push, and turns cumulative counters into deltas, which may leave no sample type. A push
// that is repeated gets the same deltas. `is_full_out` tells whether an error is that of a limit.
struct error *series_table_enter(struct series_table *table, struct arrival *arrival, int64_t now,
				 bool *is_full_out);

// Valid during the call that is given it.
struct sender {
	const char *service, *instance; // The first may be "".
	int64_t last_push;
	int64_t interval; // The longer of the last two gaps between its pushes, or 0.
};

// Once for each series.
void series_table_visit(struct series_table *table,
			void (*visit)(void *context, const struct sender *sender), void *context);

size_t series_table_count(struct series_table *table);
