// analysis/waits/wait_graph.h: who waits for whom, from the labels `lock`, `holder` and
// `holder_tid`. It is the same for a recording, a look, a core and a Java dump.
#pragma once

#include "analysis/waits/holders.h"

// The thread waits for `lock`, which the thread of the next step holds. The first follows the last.
struct deadlock_step {
	struct waiting_thread thread;
	str_id lock;
};

struct deadlock {
	size_t first_step, step_count;
};

// All zeros is empty.
struct wait_graph {
	VEC(struct deadlock) deadlocks;
	VEC(struct deadlock_step) steps;
	holder_vec holders;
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
