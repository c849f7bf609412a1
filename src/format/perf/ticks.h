// format/perf/ticks.h: turns the moments of perf's samples into a profile's intervals.
#pragma once

#include "model/profile.h"

struct perf_tick {
	uint64_t time, period;
	uint32_t sample;
	uint32_t thread; // NO_INDEX for an event other than the one that is shown first.
};

typedef VEC(struct perf_tick) perf_tick_vec;

// A tick stands for the time since its thread's last, unless the thread must have slept meanwhile.
// Those of other events are only moments. Threads are numbered from 0, below `thread_count`.
void perf_ticks_add_times(const perf_tick_vec *ticks, size_t thread_count, bool are_periods_times,
			  struct profile *profile);
