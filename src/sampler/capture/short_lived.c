#include "sampler/capture/short_lived.h"

#include "base/clock.h"
#include "sampler/observe.h"
#include "sampler/thread_tracker.h"

#define ROUND_LENGTH (250 * NANOS_PER_MILLI)
#define REST_LENGTH (2 * NANOS_PER_SECOND)
#define YOUNG_RUN_TIME (30 * NANOS_PER_MILLI)

enum {
	LEAST_ENDS = 2, // In the length of a round, for another to be worth its cost.
	SAMPLES_PER_LIFE = 10,
	MOST_SAMPLES_PER_TICK = 50, // Of one thread.
	SHORTEST_PERIOD = 50000,
	MOST_SAMPLES_PER_ROUND = 4000,
	RENEWAL_SPACING = 50, // Times its cost.
	ROUNDS_PER_SEARCH = 4,
};

static struct thread *find_thread(const struct process *process, pid_t tid)
{
	// The young come last.
	for (size_t i = process ? process->threads.len : 0; i-- > 0;)
		if (process->threads.items[i]->task.tid == tid)
			return process->threads.items[i];
	return NULL;
}

// A tick may have met the newborn before its news came.
static void follow_birth(struct recorder *recorder, const struct heir_news *news)
{
	struct thread *parent = find_thread(thread_tracker_find_process(recorder, news->parent_pid),
					    news->parent_tid);
	struct process *process = thread_tracker_find_process(recorder, news->pid);
	if (!parent || (!process && !recorder->settings->follows_children))
		return;
	parent->is_parent = true;
	if (!process) {
		process = thread_tracker_add_process(recorder, news->pid);
		process->name = parent->name;
	}
	if (news->tid == news->pid) {
		code_map_inherit(&process->reader.code, &parent->process->reader.code);
		process->is_heir = true;
	}
	struct thread *thread = find_thread(process, news->tid);
	if (!thread)
		thread = thread_tracker_add_thread(recorder, process, news->tid);
	thread->name = parent->name;
	thread->is_heir = true;
	recorder->heirs.births++;
	recorder->heirs.round.births++;
}

static void follow_sample(struct recorder *recorder, struct thread *thread)
{
	struct heirs *heirs = &recorder->heirs;
	heirs->round.sampled += heirs->period;
	if (!thread || !thread->is_heir)
		return;
	heirs->round.catches++;
	// Samples are counted at the rate of all others, so that their numbers compare.
	heirs->uncounted += heirs->period;
	observe_heir(recorder, thread,
		     (struct weight){heirs->uncounted / recorder->period, heirs->period});
	heirs->uncounted %= recorder->period;
}

static void disinherit(struct recorder *recorder)
{
	vec_for_each (process, &recorder->processes) {
		(*process)->is_heir = false;
		vec_for_each (thread, &(*process)->threads)
			(*thread)->is_heir = false;
	}
}

static void follow(struct recorder *recorder, const struct heir_news *news)
{
	struct process *process = thread_tracker_find_process(recorder, news->pid);
	struct thread *thread = find_thread(process, news->tid);
	switch (news->kind) {
	case HEIR_BORN:
		follow_birth(recorder, news);
		break;
	case HEIR_EXEC:
		if (process)
			code_map_clear(&process->reader.code);
		__attribute__((fallthrough));
	case HEIR_RENAMED:
		if (thread)
			observe_name(recorder, thread, news->name);
		break;
	case HEIR_MAPPED:
		if (process)
			code_map_add(&process->reader.code, live_target(news->pid),
				     live_target(recorder->settings->pid), &news->code);
		break;
	case HEIR_SAMPLED:
		follow_sample(recorder, thread);
		break;
	case HEIR_LOST: // With news missing, their maps cannot be trusted.
		disinherit(recorder);
		break;
	}
}

void short_lived_collect(struct recorder *recorder)
{
	struct inherited_events *probe = &recorder->heirs.probe;
	if (!recorder->heirs.period)
		return;
	inherited_events_begin_news(probe);
	for (struct heir_news news; inherited_events_next_news(probe, &news, recorder->snapshot);)
		follow(recorder, &news);
}

static void end_round(struct recorder *recorder)
{
	if (!recorder->heirs.period)
		return;
	inherited_events_detach(&recorder->heirs.probe);
	short_lived_collect(recorder);
	disinherit(recorder);
	recorder->heirs.period = 0;
}

// The events cost a thread some of its running time. So one that has run for long without being
// seen to start any other is only tried now and then.
static bool may_have_heirs(const struct heirs *heirs, const struct thread *thread)
{
	bool is_searching = heirs->rounds % ROUNDS_PER_SEARCH == 0;
	return thread->is_parent ||
	       (!thread->is_quiet && (is_searching || thread->times.run < YOUNG_RUN_TIME));
}

// Each heir loses half a period on average, and each sample costs it some microseconds.
static int64_t choose_period(struct recorder *recorder)
{
	const struct heirs *heirs = &recorder->heirs;
	int64_t period = MAX(heirs->round.sampled / heirs->round.ends / SAMPLES_PER_LIFE,
			     heirs->round.sampled / MOST_SAMPLES_PER_ROUND);
	int64_t shortest = MAX(recorder->period / MOST_SAMPLES_PER_TICK, SHORTEST_PERIOD);
	period = MAX(MIN(period, recorder->period / 2), shortest);
	// With one period for good, similar threads would all be sampled at the same points of
	// life.
	return period / 2 + recorder_random(recorder, period);
}

static void begin_round(struct recorder *recorder)
{
	struct heirs *heirs = &recorder->heirs;
	if (!heirs->probe.rings.len && !inherited_events_open(&heirs->probe)) {
		heirs->is_refused = true;
		return;
	}
	heirs->period = choose_period(recorder);
	int64_t started = clock_read(CLOCK_THREAD_CPUTIME_ID);
	vec_for_each (process, &recorder->processes) {
		vec_for_each (item, &(*process)->threads) {
			struct thread *thread = *item;
			if (!may_have_heirs(heirs, thread))
				continue;
			inherited_events_attach(&heirs->probe, thread->task.tid, heirs->period,
						recorder->file_budget);
			code_map_check(&(*process)->reader.code,
				       live_target(thread->task.tid)); // Children copy it.
		}
	}
	int64_t cost = clock_read(CLOCK_THREAD_CPUTIME_ID) - started;
	heirs->renewal = MAX(heirs->renewal, recorder->now.time + RENEWAL_SPACING * cost);
	heirs->rounds++;
}

static bool is_wanted(const struct recorder *recorder)
{
	return recorder->heirs.round.ends >= LEAST_ENDS &&
	       recorder->now.time >= recorder->heirs.rest_end;
}

void short_lived_renew(struct recorder *recorder)
{
	struct heirs *heirs = &recorder->heirs;
	if (recorder->settings->mode != SAMPLER_CPU || !recorder->has_perf || heirs->is_refused)
		return;
	if (recorder->now.time < heirs->renewal && (heirs->period || !is_wanted(recorder)))
		return;
	end_round(recorder);
	heirs->renewal = recorder->now.time + ROUND_LENGTH;
	// An heir pays for its events even if it ends before their first period does.
	if (2 * heirs->round.catches < heirs->round.births)
		heirs->rest_end = recorder->now.time + REST_LENGTH;
	if (is_wanted(recorder))
		begin_round(recorder);
	else
		heirs->rounds = 0;
	heirs->round = (struct heir_counts){0};
}

void short_lived_end(struct recorder *recorder)
{
	end_round(recorder);
	inherited_events_close(&recorder->heirs.probe);
}
