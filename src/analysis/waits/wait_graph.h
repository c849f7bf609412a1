// analysis/waits/wait_graph.h: who waits for whom, from the labels `lock`, `holder` and
// `holder_tid`. It is the same for a recording, a look, a core and a Java dump.
#pragma once

#include "analysis/nodes.h"

struct waiting_thread {
	str_id name;
	int64_t tid; // 0 where names identify.
	// Nodes: the innermost two frames of the program's own. NO_INDEX where there is none, or
	// where no one place had most of the thread's time.
	uint32_t frame, caller;
	bool was_elsewhere; // For the lesser part of that time.
	size_t others;	    // It stands for so many more threads of its pool.
};

// The thread waits for `lock`, which the thread of the next step holds. The first follows the last.
struct deadlock_step {
	struct waiting_thread thread;
	str_id lock;
};

struct deadlock {
	size_t first_step, step_count;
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

// All zeros is empty.
struct wait_graph {
	VEC(struct deadlock) deadlocks;
	VEC(struct deadlock_step) steps;
	VEC(struct lock_holder)
	holders;	     // Those that are waited for most come first, and joins last.
	bool *is_deadlocked; // By label set. NULL if there is no deadlock.
	bool *is_at_lock;    // By label set: it holds or wants a lock within a dump. Or NULL.
	bool counts_threads; // The values are numbers of threads, as in a dump.
};

// The base of a diff is left out.
void wait_graph_init(struct wait_graph *graph, const struct node_table *nodes, size_t column);
void wait_graph_deinit(struct wait_graph *graph);

static inline const struct deadlock_step *
deadlock_step_at(const struct wait_graph *graph, const struct deadlock *deadlock, size_t step)
{
	return &graph->steps.items[deadlock->first_step + step % deadlock->step_count];
}

// As "buyer (tid 412)", or "worker-1 (tid 413) and 3 others".
void waiting_thread_add_name(struct buffer *out, const struct profile *profile,
			     const struct waiting_thread *thread);
