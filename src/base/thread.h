// base/thread.h: waits for a thread while other things need attention.
#pragma once

#include <pthread.h>

#include "base/clock.h"

// Joins the thread, unless it still runs after so long.
static inline bool thread_join_within(pthread_t thread, int64_t nanos)
{
	int64_t end = clock_wall() + nanos;
	struct timespec until = {end / NANOS_PER_SECOND, end % NANOS_PER_SECOND};
	return pthread_timedjoin_np(thread, NULL, &until) == 0;
}
