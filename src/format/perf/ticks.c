#include "format/perf/ticks.h"

#include "base/sort.h"
#include "model/interval_log.h"

static uint64_t by_value(const void *number, UNUSED void *context)
{
	return *(const uint64_t *)number;
}

// The median time between two samples of a thread that runs.
static int64_t find_spacing(const perf_tick_vec *ticks, size_t thread_count, bool are_periods_times)
{
	AUTO_FREE uint64_t *latest = NEW_ARRAY(uint64_t, thread_count);
	CLEANUP(vec_deinit) u64_vec gaps = {0};
	vec_for_each (tick, ticks) {
		if (tick->thread == NO_INDEX)
			continue;
		if (are_periods_times)
			vec_push(&gaps, tick->period);
		else if (latest[tick->thread] && tick->time > latest[tick->thread])
			vec_push(&gaps, tick->time - latest[tick->thread]);
		latest[tick->thread] = tick->time;
	}
	vec_sort_by(&gaps, NULL, {.number = by_value});
	return gaps.len ? (int64_t)MIN(gaps.items[gaps.len / 2], TIMES_MAX) : NANOS_PER_MILLI;
}

void perf_ticks_add_times(const perf_tick_vec *ticks, size_t thread_count, bool are_periods_times,
			  struct profile *profile)
{
	uint64_t first = UINT64_MAX, last = 0;
	vec_for_each (tick, ticks) {
		first = MIN(first, tick->time);
		last = MAX(last, tick->time);
	}
	if (!first || last <= first || last - first > TIMES_MAX)
		return;
	int64_t spacing = find_spacing(ticks, thread_count, are_periods_times);
	CLEANUP(interval_log_deinit) struct interval_log log;
	interval_log_init(&log, profile, spacing);
	profile->axis.counts_events = !are_periods_times;
	profile->axis.until = (int64_t)(last - first);

	AUTO_FREE int64_t *latest = NEW_ARRAY(int64_t, thread_count);
	vec_for_each (tick, ticks) {
		int64_t end = MAX((int64_t)(tick->time - first), 1), start = end - 1;
		if (tick->thread != NO_INDEX) {
			int64_t gap = end - latest[tick->thread];
			start = gap <= 2 * spacing ? MIN(latest[tick->thread], start)
						   : end - spacing;
			latest[tick->thread] = end;
		}
		interval_log_add(&log, (struct interval){start, end - start, (int64_t)tick->period,
							 tick->sample});
	}
}
