#include "sampler/short_lived.h"

#include "base/clock.h"
#include "sampler/accounting.h"
#include "sampler/capture/jitter.h"
#include "sampler/thread_labels.h"

#define ROUND_LENGTH (250 * NANOS_PER_MILLI)
#define REST_LENGTH (2 * NANOS_PER_SECOND)
#define PARENT_FOR (2 * NANOS_PER_SECOND)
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

// A tick may have met the newborn before its record came.
static void follow_birth(struct short_lived *rounds, struct recorder *recorder,
			 const struct inherited_record *record)
{
	struct thread *parent = process_find_thread(
		process_set_find(&recorder->processes, record->parent_pid), record->parent_tid);
	struct process *process = process_set_find(&recorder->processes, record->pid);
	if (!parent || (!process && !sampler_wants_children(recorder->settings)))
		return;
	parent->id.is_parent = true;
	if (!process) {
		process = process_set_add(&recorder->processes,
					  (struct newcomer){record->pid, parent->id.process->target,
							    record->parent_pid});
		process->name = parent->id.name;
		process->unit = parent->id.process->unit;
		process->container = parent->id.process->container;
	}
	if (record->tid == record->pid) {
		code_map_inherit(&process->reader.code, &parent->id.process->reader.code);
		process->is_young = true;
	}
	struct thread *thread = process_find_thread(process, record->tid);
	if (!thread)
		thread = process_set_add_thread(&recorder->processes, process, record->tid);
	thread->id.name = parent->id.name;
	thread->id.is_young = true;
	thread->id.shares_ids = ++rounds->births > MAX_LABELLED_BIRTHS;
	rounds->current.births++;
}

static void follow_sample(struct short_lived *rounds, struct recorder *recorder,
			  struct thread *thread)
{
	rounds->current.sampled += rounds->period;
	if (!thread || !thread->id.is_young)
		return;
	rounds->current.catches++;
	// Samples are counted at the rate of all others, so that their numbers compare.
	rounds->uncounted += rounds->period;
	int64_t until = recorder->clock.now.time;
	accounting_take_young(recorder, thread,
			      (struct weight){rounds->uncounted / recorder->clock.period,
					      rounds->period, MAX(until - rounds->period, 0),
					      until});
	rounds->uncounted %= recorder->clock.period;
}

static void forget_youth(struct recorder *recorder)
{
	vec_for_each (process, &recorder->processes.items) {
		(*process)->is_young = false;
		vec_for_each (thread, &(*process)->threads)
			(*thread)->id.is_young = false;
	}
}

static void follow(struct short_lived *rounds, struct recorder *recorder,
		   const struct inherited_record *record)
{
	struct process *process = process_set_find(&recorder->processes, record->pid);
	struct thread *thread = process_find_thread(process, record->tid);
	switch (record->kind) {
	case INHERITED_BORN:
		follow_birth(rounds, recorder, record);
		break;
	case INHERITED_EXEC:
		if (process)
			code_map_clear(&process->reader.code);
		__attribute__((fallthrough));
	case INHERITED_RENAMED:
		if (thread)
			thread_labels_set_name(recorder, thread, record->name);
		break;
	case INHERITED_MAPPED:
		if (process)
			code_map_add(&process->reader.code, live_target(record->pid),
				     live_target(process->target), &record->code);
		break;
	case INHERITED_SAMPLED:
		follow_sample(rounds, recorder, thread);
		break;
	case INHERITED_LOST: // With records missing, their maps cannot be trusted.
		forget_youth(recorder);
		break;
	}
}

void short_lived_collect(struct short_lived *rounds, struct recorder *recorder)
{
	struct inherited_events *probe = &recorder->capture.inherited;
	if (!rounds->period)
		return;
	inherited_events_begin_reading(probe);
	for (struct inherited_record record;
	     inherited_events_next(probe, &record, recorder->snapshot);)
		follow(rounds, recorder, &record);
}

void short_lived_end_round(struct short_lived *rounds, struct recorder *recorder)
{
	if (!rounds->period)
		return;
	inherited_events_detach(&recorder->capture.inherited);
	short_lived_collect(rounds, recorder);
	forget_youth(recorder);
	rounds->period = 0;
}

// Among many processes, some thread ends all the time. Only those that need events get them.
static bool may_be_parent(const struct recorder *recorder, const struct process *process)
{
	return !recorder->settings->filter ||
	       (process->was_parent_at &&
		recorder->clock.now.time - process->was_parent_at < PARENT_FOR);
}

// The events cost a thread some of its running time. So one that has run for long without being
// seen to start any other is only tried now and then.
static bool may_start_others(const struct short_lived *rounds, const struct thread *thread)
{
	bool is_searching = rounds->in_a_row % ROUNDS_PER_SEARCH == 0;
	if (thread->id.process->habits.needs_holds) // An event cannot hold a thread.
		return false;
	return thread->id.is_parent ||
	       (!thread->account.is_quiet &&
		(is_searching || thread->account.times.run < YOUNG_RUN_TIME));
}

static int64_t count_ends(const struct short_lived *rounds, const struct recorder *recorder)
{
	return (int64_t)(recorder->processes.threads_ended - rounds->current.ended_before);
}

// Each newborn loses half a period on average, and each sample costs it some microseconds.
static int64_t choose_period(struct short_lived *rounds, struct recorder *recorder)
{
	int64_t period =
		MAX(rounds->current.sampled / count_ends(rounds, recorder) / SAMPLES_PER_LIFE,
		    rounds->current.sampled / MOST_SAMPLES_PER_ROUND);
	int64_t shortest = MAX(recorder->clock.period / MOST_SAMPLES_PER_TICK, SHORTEST_PERIOD);
	period = MAX(MIN(period, recorder->clock.period / 2), shortest);
	// With one period for good, similar threads would all be sampled at the same points of
	// life.
	return period / 2 + jitter(&recorder->capture.random, period);
}

static void begin_round(struct short_lived *rounds, struct recorder *recorder)
{
	if (!recorder->capture.inherited.rings.len &&
	    !inherited_events_open(&recorder->capture.inherited)) {
		rounds->is_refused = true;
		return;
	}
	rounds->period = choose_period(rounds, recorder);
	int64_t started = clock_read(CLOCK_THREAD_CPUTIME_ID);
	vec_for_each (process, &recorder->processes.items) {
		vec_for_each (item, &(*process)->threads) {
			struct thread *thread = *item;
			if (!may_be_parent(recorder, *process) || !may_start_others(rounds, thread))
				continue;
			inherited_events_attach(&recorder->capture.inherited, thread->id.task.tid,
						rounds->period, recorder->settings->kernel,
						recorder->capture.file_budget);
			code_map_check(&(*process)->reader.code,
				       live_target(thread->id.task.tid)); // Children copy it.
		}
	}
	int64_t cost = clock_read(CLOCK_THREAD_CPUTIME_ID) - started;
	rounds->renewal = MAX(rounds->renewal, recorder->clock.now.time + RENEWAL_SPACING * cost);
	rounds->in_a_row++;
}

static bool is_wanted(const struct short_lived *rounds, const struct recorder *recorder)
{
	if (count_ends(rounds, recorder) < LEAST_ENDS ||
	    recorder->clock.now.time < rounds->rest_end)
		return false;
	vec_for_each (process, &recorder->processes.items)
		if (may_be_parent(recorder, *process))
			return true;
	return false;
}

void short_lived_renew(struct short_lived *rounds, struct recorder *recorder)
{
	if (recorder->settings->mode != SAMPLER_CPU || !recorder->capture.has_perf ||
	    rounds->is_refused)
		return;
	if (recorder->clock.now.time < rounds->renewal &&
	    (rounds->period || !is_wanted(rounds, recorder)))
		return;
	short_lived_end_round(rounds, recorder);
	rounds->renewal = recorder->clock.now.time + ROUND_LENGTH;
	// A newborn pays for its events even if it ends before their first period does.
	if (2 * rounds->current.catches < rounds->current.births)
		rounds->rest_end = recorder->clock.now.time + REST_LENGTH;
	if (is_wanted(rounds, recorder))
		begin_round(rounds, recorder);
	else
		rounds->in_a_row = 0;
	rounds->current = (struct round_counts){.ended_before = recorder->processes.threads_ended};
}
