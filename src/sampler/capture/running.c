#include "sampler/capture/running.h"

#include <errno.h>
#include <poll.h>

#include "base/clock.h"
#include "sampler/capture/arch.h"
#include "sampler/capture/preempt.h"
#include "sampler/observe.h"

// Opening an event takes long enough to miss a short burst of work, so it is not closed lightly.
#define PERF_KEPT_FOR (3 * NANOS_PER_SECOND)

// In nanoseconds. After a shorter sleep the scheduler would let the thread finish its slice.
enum { PREEMPTION_DELAY = 100000, SHORTEST_BURST = 500000 };

// After so many in a row, a stop that may lean is better than a snapshot that old.
enum { MOST_MISSES = 16 };

// Where the target has a much higher priority, we would starve on its CPUs and miss ticks.
enum { SLOW_PREEMPTION = 30000000, MOST_SLOW_PREEMPTIONS = 3 };

static void await(struct recorder *recorder, struct thread *thread)
{
	if (!thread->is_awaited)
		vec_push(&recorder->awaited, thread);
	thread->is_awaited = true;
}

static void stop_awaiting(struct recorder *recorder, struct thread *thread)
{
	for (size_t i = 0; thread->is_awaited; i++) {
		if (recorder->awaited.items[i] != thread)
			continue;
		recorder->awaited.items[i] = vec_last(&recorder->awaited);
		recorder->awaited.len--;
		thread->is_awaited = thread->is_stopping = false;
	}
}

static bool open_perf(struct recorder *recorder, struct thread *thread)
{
	if (recorder->has_perf && !thread->perf.ring.control && !thread->lacks_perf)
		thread->lacks_perf =
			!perf_probe_open(&thread->perf, thread->task.tid, recorder->file_budget) &&
			errno != ESRCH;
	return thread->perf.ring.control != NULL;
}

static void arm(struct recorder *recorder, struct thread *thread, int64_t delay)
{
	perf_probe_arm(&thread->perf, delay);
	await(recorder, thread);
}

static void collect_perf(struct recorder *recorder, struct thread *thread)
{
	if (!perf_probe_collect(&thread->perf, thread->task.tid, recorder->snapshot))
		return;
	// CPU samples are spaced by CPU time alone. Tied to ticks, they would favour the start of
	// each burst of work.
	if (recorder->settings->mode == SAMPLER_CPU)
		arm(recorder, thread,
		    recorder->period / 2 + recorder_random(recorder, recorder->period));
	else
		stop_awaiting(recorder, thread);
	observe_snapshot(recorder, thread);
}

static void close_perf(struct recorder *recorder, struct thread *thread)
{
	collect_perf(recorder, thread);
	perf_probe_close(&thread->perf);
	stop_awaiting(recorder, thread);
}

static void collect_stops_until(struct recorder *recorder, int64_t deadline);

// A thread that runs in short bursts would be asleep by the time that we hold its CPU. One of the
// bursts since its last stop began because of that.
static bool is_worth_preempting(const struct recorder *recorder, const struct thread *thread)
{
	if (thread->calls.usage.is_real_time || recorder->slow_preemptions >= MOST_SLOW_PREEMPTIONS)
		return false;
	struct task_times now = thread->times, then = thread->at_stop;
	int64_t awake = now.run - then.run + now.queued - then.queued;
	return thread->calls.preemptions_left && thread->missed_preemptions < MOST_MISSES &&
	       awake >= ((int64_t)(now.slices - then.slices) - 1) * SHORTEST_BURST;
}

// Other threads that stop meanwhile are not kept waiting.
static void sleep_before_preempting(struct recorder *recorder)
{
	int64_t delay = PREEMPTION_DELAY + recorder_random(recorder, PREEMPTION_DELAY);
	int64_t deadline = clock_monotonic() + delay;
	while (recorder->may_hold_threads && clock_monotonic() < deadline)
		collect_stops_until(recorder, deadline);
	struct timespec until = {deadline / NANOS_PER_SECOND, deadline % NANOS_PER_SECOND};
	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

static void stop_now(struct recorder *recorder, struct thread *thread)
{
	if (!stop_probe_request(thread->task.tid)) {
		observe_no_snapshot(recorder, thread, STACK_MISSED);
		return;
	}
	thread->is_stopping = recorder->recording->has_stopped_threads = true;
	recorder->may_hold_threads = true;
	await(recorder, thread);
}

// Returns false if it was not our waking that took its CPU. It may then stand where our coming or
// going displaced it, which has the lean that this is to avoid.
static bool preempt_and_stop(struct recorder *recorder, struct thread *thread)
{
	int64_t start = clock_monotonic();
	if (start - recorder->tick_began > recorder->period / 2)
		return false;
	CLEANUP(preemption_end) struct preemption preemption = {0};
	struct task_times before = {0}, after = {0};
	preemption_follow(&preemption, &thread->task);
	do {
		task_read_times(&thread->task, &before);
		sleep_before_preempting(recorder);
	} while (preemption_follow(&preemption, &thread->task));
	recorder->slow_preemptions += clock_monotonic() - start > SLOW_PREEMPTION;
	if (!task_read_times(&thread->task, &after) || after.run == before.run ||
	    task_read_state(&thread->task, &(struct task_call){0}) != TASK_RUNNING)
		return false;
	stop_now(recorder, thread);
	return true;
}

static void repeat_last_snapshot(struct recorder *recorder, struct thread *thread)
{
	if (thread->running.sample_plus_one)
		stack_table_add(&recorder->stack_table, thread->running, thread->awaiting);
	thread->awaiting = (struct weight){0};
}

static void request_stop(struct recorder *recorder, struct thread *thread)
{
	// Until it gets a CPU it is still where we last stopped it, and stopping it again could
	// keep it there for good.
	if (thread->at_stop.slices && thread->times.slices == thread->at_stop.slices) {
		repeat_last_snapshot(recorder, thread);
	} else if (!is_worth_preempting(recorder, thread)) {
		stop_now(recorder, thread);
	} else if (!preempt_and_stop(recorder, thread)) {
		thread->missed_preemptions++;
		repeat_last_snapshot(recorder, thread);
	}
}

void running_request(struct recorder *recorder, struct thread *thread)
{
	if (thread->is_stopping)
		return;
	if (!open_perf(recorder, thread)) {
		if (!recorder->has_perf || thread->lacks_perf) // Else it is about to end.
			request_stop(recorder, thread);
		return;
	}
	if (recorder->settings->mode == SAMPLER_CPU && thread->running.sample_plus_one)
		running_request_later(recorder, thread);
	else
		arm(recorder, thread, 0);
}

void running_request_later(struct recorder *recorder, struct thread *thread)
{
	if (!thread->is_stopping && open_perf(recorder, thread))
		arm(recorder, thread, recorder_random(recorder, recorder->period));
}

void running_rest(struct recorder *recorder, struct thread *thread)
{
	if (thread->perf.ring.control && recorder->now.time > thread->quiet_from + PERF_KEPT_FOR)
		close_perf(recorder, thread);
}

void running_forget(struct recorder *recorder, struct thread *thread)
{
	close_perf(recorder, thread);
}

static struct thread *find_stopping(const struct recorder *recorder, pid_t tid)
{
	vec_for_each (thread, &recorder->awaited)
		if ((*thread)->task.tid == tid && (*thread)->is_stopping)
			return *thread;
	return NULL;
}

static void handle_stop(struct recorder *recorder, const struct stop_event *event)
{
	struct thread *thread = find_stopping(recorder, event->tid);
	if (thread)
		stop_awaiting(recorder, thread);
	if (event->has_ended) {
		if (event->tid == recorder->settings->pid) {
			recorder->recording->has_reaped = true;
			recorder->recording->exit_status = event->exit_status;
		}
		return;
	}

	struct task_call call;
	struct task_times times;
	bool is_taken = arch_read_stopped_thread(event->tid, &call) && thread &&
			task_read_times(&thread->task, &times);
	if (is_taken)
		snapshot_take(recorder->snapshot, live_target(event->tid), &call.registers,
			      thread->copy_size);
	stop_probe_release(event);
	if (!is_taken)
		return;
	thread->at_stop = times;
	thread->missed_preemptions = 0;
	if (!arch_syscall_only_waits(call.syscall))
		call_bias_count(&recorder->call_bias, &thread->task, &thread->calls,
				call.syscall != NO_SYSCALL);
	// A thread that has just woken and waits for a CPU has not spent its CPU time there.
	if (recorder->settings->mode == SAMPLER_WALL || !arch_syscall_only_waits(call.syscall) ||
	    times.slices == thread->times.slices)
		observe_snapshot(recorder, thread);
}

static void collect_stops_until(struct recorder *recorder, int64_t deadline)
{
	struct stop_event event;
	for (; recorder->may_hold_threads; deadline = 0) {
		enum stop_wait result = stop_probe_wait(&recorder->stops, deadline, &event);
		if (result == STOP_NOT_YET)
			return;
		if (result == STOP_HAPPENED)
			handle_stop(recorder, &event);
		else
			recorder->may_hold_threads = false;
	}
	// A thread that runs exec takes over the id of the main thread, and stops under that.
	for (size_t i = recorder->awaited.len; i-- > 0;)
		if (recorder->awaited.items[i]->is_stopping)
			stop_awaiting(recorder, recorder->awaited.items[i]);
}

void running_collect_stops(struct recorder *recorder)
{
	if (recorder->may_hold_threads)
		collect_stops_until(recorder, 0);
}

static void poll_perf(struct recorder *recorder, int64_t deadline, const sigset_t *mask)
{
	CLEANUP(vec_deinit) thread_vec threads = {0};
	CLEANUP(vec_deinit) VEC(struct pollfd) events = {0};
	vec_for_each (thread, &recorder->awaited) {
		if (!(*thread)->perf.ring.control)
			continue;
		vec_push(&threads, *thread);
		vec_push(&events, (struct pollfd){.fd = (*thread)->perf.ring.fd, .events = POLLIN});
	}
	vec_for_each (ring, &recorder->heirs.probe.rings)
		if (recorder->heirs.period)
			vec_push(&events, (struct pollfd){.fd = ring->ring.fd, .events = POLLIN});
	int64_t left = MAX(deadline - clock_monotonic(), 0);
	struct timespec timeout = {left / NANOS_PER_SECOND, left % NANOS_PER_SECOND};
	ppoll(events.items, events.len, &timeout, mask);
	for (size_t i = 0; i < threads.len; i++) {
		if (events.items[i].revents & (POLLHUP | POLLERR))
			close_perf(recorder, threads.items[i]);
		else
			collect_perf(recorder, threads.items[i]);
	}
}

void running_wait(struct recorder *recorder, int64_t deadline, const sigset_t *idle_mask)
{
	if (!recorder->may_hold_threads) {
		poll_perf(recorder, deadline, idle_mask);
		return;
	}
	collect_stops_until(recorder, deadline);
	if (recorder->has_perf)
		poll_perf(recorder, 0, NULL);
}
