#include "analysis/waits/cycles.h"

#include "base/clock.h"
#include "model/times.h"

// What a thread was last waiting for.
struct last_wait {
	uint32_t wait; // Or NO_INDEX.
	double amount; // So much of the stretch.
	int64_t end;   // Of the thread's last interval.
};

struct cycle_finder {
	const struct wait_table *table;
	bool has_times;
	double nanos_per_unit;	// 0 unless it is a recording by the wall clock.
	struct last_wait *last; // By thread.
};

static double find_nanos_per_unit(const struct wait_table *table)
{
	const struct profile *view = table->view;
	if (!table->is_wall_time)
		return 0;
	struct span unit = profile_text(view, view->sample_types.items[table->column].unit);
	return span_is(unit, "nanoseconds") ? 1 : span_is(unit, "count") ? (double)view->period : 0;
}

static void weigh_last_second(struct cycle_finder *finder, double *amounts)
{
	const struct wait_table *table = finder->table;
	const struct profile *view = table->view;
	vec_for_each (interval, &view->intervals) {
		uint32_t thread = table->thread_of[view->samples.items[interval->sample].label_set];
		if (thread != NO_INDEX)
			finder->last[thread].end =
				MAX(finder->last[thread].end, interval_end(interval));
	}
	vec_for_each (interval, &view->intervals) {
		uint32_t wait = table->wait_of[view->samples.items[interval->sample].label_set];
		if (wait == NO_INDEX)
			continue;
		int64_t from = finder->last[table->waits.items[wait].waiter].end - NANOS_PER_SECOND;
		amounts[wait] +=
			(double)(interval->weight - interval_weight_before(interval, from));
	}
}

// With one wait for each thread, no two cycles touch.
static void choose_waits(struct cycle_finder *finder)
{
	const struct wait_table *table = finder->table;
	const struct table_wait *waits = table->waits.items;
	for (size_t i = 0; i < table->threads.len; i++)
		finder->last[i] = (struct last_wait){NO_INDEX, .end = -TIMES_MAX};
	AUTO_FREE double *amounts = NEW_ARRAY(double, table->waits.len);
	if (finder->has_times)
		weigh_last_second(finder, amounts);
	for (uint32_t i = 0; i < table->waits.len; i++) {
		struct last_wait *last = &finder->last[waits[i].waiter];
		double amount = finder->has_times ? amounts[i] : (double)waits[i].sum;
		int order = last->wait == NO_INDEX
				    ? 1
				    : COMPARE(waits[i].is_proven, waits[last->wait].is_proven);
		if (order > 0 || (order == 0 && amount > last->amount))
			*last = (struct last_wait){i, amount, last->end};
	}
}

static bool is_deadlock(const struct cycle_finder *finder, const uint32_t *cycle, size_t count)
{
	const struct wait_table *table = finder->table;
	double sum = 0, life = 0;
	int64_t first_end = TIMES_MAX, last_end = -TIMES_MAX;
	bool is_proven = true;
	for (size_t i = 0; i < count; i++) {
		const struct table_wait *wait = &table->waits.items[cycle[i]];
		const struct table_thread *thread = &table->threads.items[wait->waiter];
		// The holder may be a namesake, or in a dump be taking its monitor again.
		if (count == 1 && (!thread->tid || (table->counts_threads && !wait->is_proven)))
			return false;
		is_proven &= wait->is_proven;
		sum += finder->last[wait->waiter].amount;
		life = MAX(life, (double)thread->life);
		first_end = MIN(first_end, finder->last[wait->waiter].end);
		last_end = MAX(last_end, finder->last[wait->waiter].end);
	}
	double others = (double)(count - 1);
	if (is_proven || table->counts_threads)
		return is_proven || sum - others * life >= 1;
	double stretch = NANOS_PER_SECOND;
	if (finder->has_times) {
		stretch += (double)(last_end - first_end);
	} else {
		sum *= finder->nanos_per_unit;
		stretch = MAX(stretch, life * finder->nanos_per_unit);
	}
	return sum - others * stretch >= stretch / 2;
}

index_vec cycles_find(const struct wait_table *table)
{
	const struct profile *view = table->view;
	AUTO_FREE struct last_wait *last = NEW_ARRAY(struct last_wait, table->threads.len);
	struct cycle_finder finder = {table, .nanos_per_unit = find_nanos_per_unit(table),
				      .last = last};
	finder.has_times = finder.nanos_per_unit && times_are_known(view);
	choose_waits(&finder);

	index_vec cycles = {0};
	AUTO_FREE uint32_t *reached_from = memory_no_indexes(table->threads.len);
	for (uint32_t start = 0; start < table->threads.len; start++) {
		uint32_t thread = start;
		for (; last[thread].wait != NO_INDEX && reached_from[thread] == NO_INDEX;
		     thread = table->waits.items[last[thread].wait].holder)
			reached_from[thread] = start;
		if (reached_from[thread] != start)
			continue;
		size_t first = cycles.len;
		uint32_t member = thread;
		do {
			vec_push(&cycles, last[member].wait);
			member = table->waits.items[last[member].wait].holder;
		} while (member != thread);
		if (is_deadlock(&finder, cycles.items + first, cycles.len - first))
			vec_push(&cycles, NO_INDEX);
		else
			cycles.len = first;
	}
	return cycles;
}
