#include "sampler/capture/capture.h"

#include <errno.h>
#include <poll.h>

#include "base/clock.h"
#include "sampler/capture/jitter.h"
#include "target/arch.h"
#include "target/live.h"

// A snapshot that needs a hold earns credit, and each snapshot uses up one. So a thread is held
// once about 2% need it, and a rare signal handler on a stack of its own changes nothing.
enum { HOLD_CREDIT = 50, MOST_HOLD_CREDIT = 5 * HOLD_CREDIT };

// For a thread that may make long calls, in one tick.
enum { MOST_WATCH_LOOKS = 12 };

// In nanoseconds. After a shorter sleep the scheduler would let the thread finish its slice.
enum { PREEMPTION_DELAY = 100000, SHORTEST_BURST = 500000, WATCH_DELAY = 20000 };

// After so many in a row, a stop that may lean is better than a snapshot that old.
enum { MOST_MISSES = 16 };

// Where the target has a much higher priority, we would starve on its CPUs and miss ticks.
enum { SLOW_PREEMPTION = 30000000, MOST_SLOW_PREEMPTIONS = 3 };

void thread_capture_init(struct thread_capture *thread, struct thread *owner, struct task *task,
			 struct capture_habits *habits)
{
	*thread = (struct thread_capture){
		.owner = owner,
		.task = task,
		.habits = habits,
		.hold_credit = habits->needs_holds ? 2 * HOLD_CREDIT : 0,
		.long_calls.assurance = habits->long_calls.assurance,
	};
}

struct error *capture_check_allowed(void)
{
	if (stop_probe_is_allowed())
		return NULL;
	CLEANUP(file_closep) int perf = perf_probe_open_idle();
	if (perf >= 0)
		return NULL;
	return error_new("not permitted to trace it: a seccomp filter refuses ptrace, and perf "
			 "events are refused too; start the container with --cap-add=SYS_PTRACE");
}

struct error *capture_start(struct capture *capture)
{
	TRY(stop_probe_init(&capture->stops));
	capture->idle_event = perf_probe_open_idle();
	capture->has_perf = capture->idle_event >= 0;
	capture->can_hold = stop_probe_is_allowed();
	capture->random = (uint64_t)clock_monotonic();
	return NULL;
}

void capture_end(struct capture *capture)
{
	stop_probe_deinit(&capture->stops);
	file_closep(&capture->idle_event);
	inherited_events_close(&capture->inherited);
	vec_for_each (snapshot, &capture->spare)
		snapshot_destroy(*snapshot);
	snapshot_destroy(capture->lent);
	vec_deinit(&capture->spare);
	vec_deinit(&capture->taken);
	vec_deinit(&capture->polled);
	vec_deinit(&capture->awaited);
}

// Where the next snapshot is to be put.
static struct snapshot *room(struct capture *capture)
{
	if (!capture->spare.len)
		vec_push(&capture->spare, NEW(struct snapshot));
	return vec_last(&capture->spare);
}

// Queues what has been put in room().
static void keep(struct capture *capture, struct captured captured)
{
	captured.snapshot = room(capture);
	captured.snapshot->memory.is_changing = captured.snapshot->target.tid != capture->held.tid;
	vec_push(&capture->taken, captured);
	capture->spare.len--;
}

static void await(struct capture *capture, struct thread_capture *thread)
{
	if (!thread->is_awaited)
		vec_push(&capture->awaited, thread);
	thread->is_awaited = true;
}

static void stop_awaiting(struct capture *capture, struct thread_capture *thread)
{
	for (size_t i = 0; thread->is_awaited; i++) {
		if (capture->awaited.items[i] != thread)
			continue;
		capture->awaited.items[i] = vec_last(&capture->awaited);
		capture->awaited.len--;
		thread->is_awaited = thread->is_stopping = false;
	}
}

static bool open_perf(struct capture *capture, struct thread_capture *thread)
{
	if (capture->has_perf && !thread->perf.ring.control && !thread->lacks_perf)
		thread->lacks_perf =
			!perf_probe_open(&thread->perf, thread->task->tid, capture->wants_kernel,
					 capture->file_budget) &&
			errno != ESRCH;
	return thread->perf.ring.control != NULL;
}

static void arm(struct capture *capture, struct thread_capture *thread, int64_t delay)
{
	perf_probe_arm(&thread->perf, delay);
	await(capture, thread);
}

static void collect_perf(struct capture *capture, struct thread_capture *thread)
{
	if (!perf_probe_collect(&thread->perf, thread->task->tid, room(capture)))
		return;
	// CPU samples are spaced by CPU time alone. Tied to ticks, they would favour the start of
	// each burst of work.
	if (capture->is_cpu_mode && !thread->follows_ticks)
		arm(capture, thread,
		    capture->period / 2 + jitter(&capture->random, capture->period));
	else
		stop_awaiting(capture, thread);
	keep(capture, (struct captured){thread->owner});
}

void capture_release(struct capture *capture, struct thread_capture *thread)
{
	collect_perf(capture, thread);
	perf_probe_close(&thread->perf);
	stop_awaiting(capture, thread);
}

void capture_forget(struct capture *capture, struct thread_capture *thread)
{
	capture_release(capture, thread);
	thread->is_forgotten = true;
	long_calls_note_end(&thread->long_calls, &thread->habits->long_calls);
}

static void collect_stops_until(struct capture *capture, int64_t deadline);

// A thread that runs in short bursts would be asleep by the time that we hold its CPU. One of the
// bursts since its last stop began because of that.
static bool is_worth_preempting(const struct capture *capture, const struct thread_capture *thread,
				struct task_times now)
{
	if (thread->call_bias.usage.is_real_time ||
	    capture->slow_preemptions >= MOST_SLOW_PREEMPTIONS)
		return false;
	struct task_times then = thread->at_stop;
	int64_t awake = now.run - then.run + now.queued - then.queued;
	return thread->call_bias.preemptions_left && thread->missed_preemptions < MOST_MISSES &&
	       awake >= ((int64_t)(now.slices - then.slices) - 1) * SHORTEST_BURST;
}

// Other threads that stop meanwhile are not kept waiting.
static void nap(struct capture *capture, int64_t least)
{
	int64_t delay = least + jitter(&capture->random, least);
	int64_t deadline = clock_monotonic() + delay;
	while (capture->may_hold_threads && !capture->held.tid && clock_monotonic() < deadline)
		collect_stops_until(capture, deadline);
	struct timespec until = {deadline / NANOS_PER_SECOND, deadline % NANOS_PER_SECOND};
	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

static enum capture_answer stop_now(struct capture *capture, struct thread_capture *thread)
{
	struct task_call call;
	struct task_times times;
	enum task_state state = task_read_state(thread->task, &call);
	if (state == TASK_BLOCKED) {
		long_calls_note_blocked(&thread->long_calls, thread->task, &call);
		return CAPTURE_USE_LAST;
	}
	if (!task_read_times(thread->task, &times) || !stop_probe_request(thread->task->tid))
		return CAPTURE_FAILED;
	thread->slices_at_request = times.slices;
	thread->is_stopping = capture->has_stopped_threads = capture->may_hold_threads = true;
	await(capture, thread);
	return CAPTURE_COMING;
}

// Returns false if it was not our waking that took its CPU. It may then stand where our coming or
// going displaced it, which has the lean that this is to avoid.
static bool preempt(struct capture *capture, struct thread_capture *thread,
		    struct preemption *preemption)
{
	int64_t start = clock_monotonic();
	struct task_times before = {0}, after = {0};
	preemption_follow(preemption, thread->task);
	do {
		task_read_times(thread->task, &before);
		nap(capture, PREEMPTION_DELAY);
	} while (preemption_follow(preemption, thread->task));
	capture->slow_preemptions += clock_monotonic() - start > SLOW_PREEMPTION;
	return task_read_times(thread->task, &after) && after.run != before.run;
}

void capture_take_cpu(struct capture *capture, struct thread_capture *thread, int64_t deadline,
		      struct preemption *preemption)
{
	struct task_usage usage;
	// On its CPU, it was our waking for this tick that preempted it.
	if (capture->slow_preemptions < MOST_SLOW_PREEMPTIONS && clock_monotonic() <= deadline &&
	    task_read_usage(thread->task, &usage) && usage.cpu != sched_getcpu() &&
	    !usage.is_real_time)
		preempt(capture, thread, preemption);
}

static bool is_safe_to_stop(struct capture *capture, struct thread_capture *thread,
			    struct task_times times, int64_t deadline)
{
	struct long_calls *calls = &thread->long_calls;
	if (calls->are_made || !long_calls_are_suspected(calls, thread->task, times))
		return !calls->are_made;
	for (int i = 0; i < MOST_WATCH_LOOKS && (i == 0 || clock_monotonic() < deadline); i++) {
		nap(capture, WATCH_DELAY);
		if (!long_calls_watch(calls, thread->task))
			return !calls->are_made;
	}
	return false;
}

static bool may_be_held(const struct capture *capture, const struct thread_capture *thread)
{
	return capture->can_hold && !thread->long_calls.are_made && !thread->is_forgotten;
}

bool capture_can_hold(const struct capture *capture, const struct thread_capture *thread)
{
	return may_be_held(capture, thread) && !(capture->wants_kernel && capture->has_perf);
}

static bool wants_hold(const struct capture *capture, const struct thread_capture *thread)
{
	if (thread->is_retaken)
		return may_be_held(capture, thread);
	return (thread->asks_for_hold || thread->hold_credit > HOLD_CREDIT) &&
	       capture_can_hold(capture, thread);
}

void capture_habits_note(struct capture_habits *habits, bool needs_hold)
{
	habits->needs_holds =
		needs_hold ? HOLD_CREDIT : habits->needs_holds - (habits->needs_holds > 0);
}

bool capture_note_reach(struct capture *capture, struct thread_capture *thread,
			const struct snapshot *snapshot, bool needs_hold)
{
	bool is_first = !thread->has_had_snapshot;
	thread->has_had_snapshot = true;
	if (is_first)
		capture_habits_note(thread->habits, needs_hold);
	thread->hold_credit -= thread->hold_credit > 0;
	if (needs_hold)
		thread->hold_credit = MIN(thread->hold_credit + (is_first ? 2 : 1) * HOLD_CREDIT,
					  MOST_HOLD_CREDIT);
	// A stop shows none of the kernel, so for that a perf event picks each moment. Otherwise
	// only a first snapshot is replaced: to drop later ones would take time from the very code
	// that needs a hold.
	thread->is_retaken = needs_hold && snapshot->memory.is_changing &&
			     !snapshot->kernel.addresses.len && (is_first || capture->wants_kernel);
	return thread->is_retaken && wants_hold(capture, thread);
}

static enum capture_answer request_stop(struct capture *capture, struct thread_capture *thread,
					struct task_times times, int64_t deadline)
{
	// Until it gets a CPU it is still where we last stopped it, and stopping it again could
	// keep it there for good.
	if (thread->at_stop.slices && times.slices == thread->at_stop.slices)
		return CAPTURE_USE_LAST;
	if (!is_worth_preempting(capture, thread, times))
		return stop_now(capture, thread);
	CLEANUP(preemption_end) struct preemption preemption = {0};
	if (clock_monotonic() <= deadline && preempt(capture, thread, &preemption))
		return stop_now(capture, thread);
	thread->missed_preemptions++;
	return CAPTURE_USE_LAST;
}

enum capture_answer capture_request(struct capture *capture, struct thread_capture *thread,
				    struct task_times times, int64_t deadline)
{
	if (thread->is_stopping)
		return CAPTURE_COMING;
	bool lacks_perf = !capture->has_perf || thread->lacks_perf;
	if (lacks_perf || wants_hold(capture, thread)) {
		if (is_safe_to_stop(capture, thread, times, deadline)) {
			if (!capture->wants_kernel)
				capture_release(capture, thread);
			return request_stop(capture, thread, times, deadline);
		}
		if (!thread->long_calls.are_made) // It has to be watched some more.
			return CAPTURE_COMING;
	}
	if (open_perf(capture, thread))
		arm(capture, thread, 0);
	return lacks_perf ? CAPTURE_SPARED : CAPTURE_COMING;
}

bool capture_request_later(struct capture *capture, struct thread_capture *thread)
{
	if (thread->is_stopping || thread->follows_ticks || wants_hold(capture, thread) ||
	    !open_perf(capture, thread))
		return false;
	arm(capture, thread, jitter(&capture->random, capture->period));
	return true;
}

static struct thread_capture *find_stopping(const struct capture *capture, pid_t tid)
{
	vec_for_each (thread, &capture->awaited)
		if ((*thread)->task->tid == tid && (*thread)->is_stopping)
			return *thread;
	return NULL;
}

static void handle_stop(struct capture *capture, const struct stop_event *event)
{
	struct thread_capture *thread = find_stopping(capture, event->tid);
	if (thread)
		stop_awaiting(capture, thread);
	if (event->has_ended) {
		if (event->tid == capture->child) {
			capture->has_reaped_child = true;
			capture->child_status = event->exit_status;
		}
		return;
	}

	struct task_call call;
	struct task_times times;
	bool is_taken = arch_read_stopped_thread(event->tid, &call) && thread &&
			task_read_times(thread->task, &times);
	if (is_taken)
		snapshot_take(room(capture), live_target(event->tid), &call.registers,
			      CAPTURE_STACK_SIZE);
	if (is_taken && wants_hold(capture, thread))
		capture->held = *event;
	else
		stop_probe_release(event);
	if (!is_taken)
		return;
	thread->at_stop = times;
	thread->missed_preemptions = 0;
	long_calls_note_stopped(&thread->long_calls, thread->task, &call);
	// A thread that had to wait for a CPU has spent wall time where it stood. But if it had
	// just woken or been born there, that was no CPU time.
	bool had_to_wait = times.slices != thread->slices_at_request;
	bool is_in_call = call.syscall != NO_SYSCALL;
	bool is_overcounted =
		!call_bias_admit(&thread->call_bias, thread->task, is_in_call,
				 had_to_wait && !capture->is_cpu_mode) ||
		(capture->is_cpu_mode && had_to_wait &&
		 (arch_syscall_only_waits(call.syscall) || !thread->slices_at_request));
	keep(capture, (struct captured){thread->owner, NULL, is_in_call, is_overcounted});
}

static void collect_stops_until(struct capture *capture, int64_t deadline)
{
	struct stop_event event;
	for (; capture->may_hold_threads; deadline = 0) {
		if (capture->held.tid) // Its stop would be reported again.
			return;
		enum stop_wait result = stop_probe_wait(&capture->stops, deadline, &event);
		if (result == STOP_NOT_YET)
			return;
		if (result == STOP_HAPPENED)
			handle_stop(capture, &event);
		else
			capture->may_hold_threads = false;
	}
	// A thread that runs exec takes over the id of the main thread, and stops under that.
	for (size_t i = capture->awaited.len; i-- > 0;)
		if (capture->awaited.items[i]->is_stopping)
			stop_awaiting(capture, capture->awaited.items[i]);
}

static void poll_perf(struct capture *capture, int64_t deadline, const sigset_t *mask)
{
	CLEANUP(vec_deinit) VEC(struct pollfd) events = {0};
	thread_capture_vec *polled = &capture->polled;
	polled->len = 0;
	vec_for_each (thread, &capture->awaited) {
		if (!(*thread)->perf.ring.control)
			continue;
		vec_push(polled, *thread);
		vec_push(&events, (struct pollfd){.fd = (*thread)->perf.ring.fd, .events = POLLIN});
	}
	vec_for_each (ring, &capture->inherited.rings)
		if (capture->inherited.events.len)
			vec_push(&events, (struct pollfd){.fd = ring->ring.fd, .events = POLLIN});
	int64_t left = MAX(deadline - clock_monotonic(), 0);
	struct timespec timeout = {left / NANOS_PER_SECOND, left % NANOS_PER_SECOND};
	ppoll(events.items, events.len, &timeout, mask);
	for (size_t i = 0; i < polled->len; i++)
		if (events.items[i].revents & (POLLHUP | POLLERR))
			capture_release(capture, polled->items[i]);
}

void capture_wait(struct capture *capture, int64_t deadline, const sigset_t *idle_mask)
{
	if (!capture->may_hold_threads) {
		poll_perf(capture, deadline, idle_mask);
		return;
	}
	collect_stops_until(capture, deadline);
	if (capture->has_perf)
		poll_perf(capture, 0, NULL);
}

bool capture_next(struct capture *capture, struct captured *captured_out)
{
	if (capture->lent)
		vec_push(&capture->spare, TAKE(capture->lent));
	if (capture->held.tid && !capture->taken.len) {
		stop_probe_release(&capture->held);
		capture->held.tid = 0;
	}
	if (capture->may_hold_threads)
		collect_stops_until(capture, 0);
	while (!capture->taken.len && capture->polled.len)
		collect_perf(capture, capture->polled.items[--capture->polled.len]);
	if (!capture->taken.len)
		return false;
	*captured_out = capture->taken.items[--capture->taken.len];
	capture->lent = captured_out->snapshot;
	return true;
}
