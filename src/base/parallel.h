// base/parallel.h: runs numbered tasks on several threads. No thread outlives the call.
#pragma once

#include <stdatomic.h>

#include "base/macros.h"

// The number of cores that this process may use.
size_t parallel_cores(void);

// Calls task(context, i) once for each i below `count`, on at most `threads` threads, the caller's
// among them. If no thread can be started, the caller does all.
void parallel_for(size_t count, size_t threads, void (*task)(void *context, size_t i),
		  void *context);

// Where part `i` of `parts` begins, when `count` items are dealt out evenly.
static inline size_t parallel_split(size_t count, size_t parts, size_t i)
{
	return (size_t)((__uint128_t)count * i / parts);
}

// Items that threads take a slice at a time, so that none waits long for one whose core is busy.
struct parallel_queue {
	size_t count, slice_len;
	atomic_size_t next;
};

struct parallel_slice {
	size_t first, end;
};

// Returns false once all are taken. Each thread gets its slices in ascending order.
static inline bool parallel_take(struct parallel_queue *queue, struct parallel_slice *slice_out)
{
	size_t first = atomic_fetch_add(&queue->next, queue->slice_len);
	*slice_out = (struct parallel_slice){first, MIN(first + queue->slice_len, queue->count)};
	return first < queue->count;
}
