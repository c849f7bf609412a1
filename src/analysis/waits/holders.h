// analysis/waits/holders.h: the threads that others wait for, and what they were doing.
#pragma once

#include "analysis/nodes.h"
#include "analysis/waits/wait_table.h"

struct waiting_thread {
	str_id name;
	int64_t tid; // 0 where names identify.
	// Nodes: the innermost two frames of the program's own. NO_INDEX where there is none, or
	// where no one place had most of the thread's time.
	uint32_t frame, caller;
	bool was_elsewhere; // For the lesser part of that time.
	size_t others;	    // It stands for so many more threads of its pool.
};

// Its waiters are those that are in no deadlock themselves. In a recording, the threads of a pool
// that took turns at one lock are one holder.
struct lock_holder {
	struct waiting_thread thread;
	str_id lock; // The one that was waited for most.
	size_t lock_count, waiter_count;
	int64_t sum;	     // Of the waits.
	bool is_only_joined; // They wait for it to end, as many threads do all their lives.
};

// Those that are waited for most come first, and joins last.
typedef VEC(struct lock_holder) holder_vec;

// `is_in_cycle` is by wait; those are left out. The caller releases the result.
holder_vec holders_find(const struct wait_table *table, const struct node_table *nodes,
			const bool *is_in_cycle);
