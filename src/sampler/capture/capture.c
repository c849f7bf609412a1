#include "sampler/capture/capture.h"

#include <errno.h>
#include <poll.h>

#include "base/clock.h"
#include "sampler/capture/jitter.h"
#include "sampler/capture/preempt.h"
#include "target/arch.h"
#include "target/live.h"

enum { FIRST_COPY_SIZE = 8 << 10 };

// In nanoseconds. After a shorter sleep the scheduler would let the thread finish its slice.
enum { PREEMPTION_DELAY = 100000, SHORTEST_BURST = 500000 };

// After so many in a row, a stop that may lean is better than a snapshot that old.
enum { MOST_MISSES = 16 };

// Where the target has a much higher priority, we would starve on its CPUs and miss ticks.
enum { SLOW_PREEMPTION = 30000000, MOST_SLOW_PREEMPTIONS = 3 };

void thread_capture_init(struct thread_capture *thread, struct thread *owner, struct task *task)
{
	*thread =
		(struct thread_capture){.owner = owner, .task = task, .copy_size = FIRST_COPY_SIZE};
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
static void keep(struct capture *capture, struct thread_capture *thread, uint64_t waiting_at_slice)
{
	vec_push(&capture->taken,
		 (struct captured){thread->owner, room(capture), waiting_at_slice});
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
	if (capture->spaces_by_cpu_time)
		arm(capture, thread,
		    capture->period / 2 + jitter(&capture->random, capture->period));
	else
		stop_awaiting(capture, thread);
	keep(capture, thread, 0);
}

void capture_release(struct capture *capture, struct thread_capture *thread)
{
	collect_perf(capture, thread);
	perf_probe_close(&thread->perf);
	stop_awaiting(capture, thread);
}

static void collect_stops_until(struct capture *capture, int64_t deadline);

// A thread that runs in short bursts would be asleep by the time that we hold its CPU. One of the
// bursts since its last stop began because of that.
static bool is_worth_preempting(const struct capture *capture, const struct thread_capture *thread,
				struct task_times now)
{
	if (thread->calls.usage.is_real_time || capture->slow_preemptions >= MOST_SLOW_PREEMPTIONS)
		return false;
	struct task_times then = thread->at_stop;
	int64_t awake = now.run - then.run + now.queued - then.queued;
	return thread->calls.preemptions_left && thread->missed_preemptions < MOST_MISSES &&
	       awake >= ((int64_t)(now.slices - then.slices) - 1) * SHORTEST_BURST;
}

// Other threads that stop meanwhile are not kept waiting.
static void sleep_before_preempting(struct capture *capture)
{
	int64_t delay = PREEMPTION_DELAY + jitter(&capture->random, PREEMPTION_DELAY);
	int64_t deadline = clock_monotonic() + delay;
	while (capture->may_hold_threads && clock_monotonic() < deadline)
		collect_stops_until(capture, deadline);
	struct timespec until = {deadline / NANOS_PER_SECOND, deadline % NANOS_PER_SECOND};
	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

static enum capture_answer stop_now(struct capture *capture, struct thread_capture *thread)
{
	if (!stop_probe_request(thread->task->tid))
		return CAPTURE_FAILED;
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
		sleep_before_preempting(capture);
	} while (preemption_follow(preemption, thread->task));
	capture->slow_preemptions += clock_monotonic() - start > SLOW_PREEMPTION;
	return task_read_times(thread->task, &after) && after.run != before.run &&
	       task_read_state(thread->task, &(struct task_call){0}) == TASK_RUNNING;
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
	if (open_perf(capture, thread))
		arm(capture, thread, 0);
	else if (!capture->has_perf || thread->lacks_perf) // Else it is about to end.
		return request_stop(capture, thread, times, deadline);
	return CAPTURE_COMING;
}

bool capture_request_later(struct capture *capture, struct thread_capture *thread)
{
	if (thread->is_stopping || !open_perf(capture, thread))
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
			      thread->copy_size);
	stop_probe_release(event);
	if (!is_taken)
		return;
	thread->at_stop = times;
	thread->missed_preemptions = 0;
	if (!arch_syscall_only_waits(call.syscall))
		call_bias_count(&capture->call_bias, thread->task, &thread->calls,
				call.syscall != NO_SYSCALL);
	keep(capture, thread, arch_syscall_only_waits(call.syscall) ? times.slices : 0);
}

static void collect_stops_until(struct capture *capture, int64_t deadline)
{
	struct stop_event event;
	for (; capture->may_hold_threads; deadline = 0) {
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
