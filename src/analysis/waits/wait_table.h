// analysis/waits/wait_table.h: the threads of a view, and their waits for locks that have a holder.
#pragma once

#include "model/profile.h"

struct table_thread {
	str_id name;
	int64_t tid;
	uint32_t sample; // Where it was all the time, or NO_INDEX.
	int64_t life;	 // The sum of its values, before any filter.
};

// All that one thread has waited for one lock while one other held it.
struct table_wait {
	uint32_t waiter, holder; // Threads.
	str_id lock;
	uint32_t sample; // The heaviest.
	int64_t sum;
	bool is_join;	// It waits for the holder to end.
	bool is_proven; // It has the label `deadlock`: its source saw it in a cycle.
};

// All zeros is empty.
struct wait_table {
	const struct profile *view;
	size_t column;
	bool counts_threads; // Or goroutines, as a dump does.
	bool is_wall_time;   // Like those, it covers a thread whatever that does.
	VEC(struct table_thread) threads;
	VEC(struct table_wait) waits;
	uint32_t *thread_of,
		*wait_of; // By label set, or NO_INDEX. NULL if no label names a holder.
};

void wait_table_init(struct wait_table *table, const struct profile *view, size_t column);
void wait_table_deinit(struct wait_table *table);
