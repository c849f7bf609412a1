// analysis/stacks/thread_groups.h: a profile's samples by the thread, or the pool of threads, they
// are of.
#pragma once

#include "analysis/measure.h"

struct thread_group {
	// The thread's name; "worker-*" for a pool; 0 for the samples without a `thread` label.
	str_id name;
	size_t thread_count; // By name and `tid`.
	uint64_t size;	     // The sum of absolute values.
	index_vec samples;
};

// Largest first.
typedef VEC(struct thread_group) thread_group_vec;

// Threads whose names differ only in a number at the end are a pool, unless `keeps_apart` is set.
// Samples without weight are left out. It interns names in the view.
thread_group_vec thread_groups_find(struct profile *view, struct measure measure, bool keeps_apart);
void thread_groups_deinit(thread_group_vec *groups);
