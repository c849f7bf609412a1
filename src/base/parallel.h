// base/parallel.h: runs numbered tasks on several threads. No thread outlives the call.
#pragma once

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
