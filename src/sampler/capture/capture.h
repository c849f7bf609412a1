// sampler/capture/capture.h: gets snapshots of running threads, by perf events or else by stopping
// them. A thread first needs a CPU, so a snapshot is asked for, and later comes from
// capture_next().
#pragma once

#include <signal.h>

#include "sampler/capture/call_bias.h"
#include "sampler/capture/inherited_events.h"
#include "sampler/capture/perf_probe.h"
#include "sampler/capture/stop_probe.h"

struct thread;

struct thread_capture {
	struct thread *owner; // Only handed back.
	struct task *task;
	size_t copy_size; // How much of its stack a snapshot needs.
	bool is_awaited;

	struct perf_probe perf;
	bool lacks_perf;

	bool is_stopping;
	struct thread_calls calls;
	unsigned missed_preemptions; // Since its last stop.
	struct task_times at_stop;   // Its times at the last stop.
};

// `task` must outlive it.
void thread_capture_init(struct thread_capture *thread, struct thread *owner, struct task *task);

struct captured {
	struct thread *thread;
	struct snapshot *snapshot;
	// It was stopped in a call that only waits, and had then been given a CPU this often. Else
	// 0.
	uint64_t waiting_at_slice;
};

typedef VEC(struct thread_capture *) thread_capture_vec;

struct capture {
	// The caller sets these five.
	int64_t period;
	bool spaces_by_cpu_time; // Perf events go on by themselves, about once in a period.
	bool wants_kernel;
	int file_budget; // As for struct task.
	pid_t child;	 // Of the caller's, whose end we may be the ones to hear of.

	bool has_perf;
	int idle_event;
	struct inherited_events inherited; // capture_wait() also wakes for these.
	uint64_t random;

	struct stop_probe stops;
	struct call_bias call_bias;
	unsigned slow_preemptions;
	bool has_stopped_threads;
	bool may_hold_threads; // Some stop has been asked for and not yet been dealt with.
	bool has_reaped_child;
	int child_status;

	thread_capture_vec awaited; // Those with a snapshot on its way.
	thread_capture_vec polled;  // Those of them whose perf event may have it by now.
	VEC(struct captured) taken; // Not yet handed out.
	VEC(struct snapshot *) spare;
	struct snapshot *lent;
};

// Fails if neither way to get a snapshot is open to us.
struct error *capture_check_allowed(void);

// All calls must come from one thread that has no children. Only a started capture needs ending.
struct error *capture_start(struct capture *capture);
void capture_end(struct capture *capture);

enum capture_answer {
	CAPTURE_COMING,
	CAPTURE_USE_LAST, // The thread's last snapshot is the best that there is.
	CAPTURE_FAILED,
};

// `times` are the thread's, just read. Past `deadline`, on the monotonic clock, nothing slow is
// tried.
enum capture_answer capture_request(struct capture *capture, struct thread_capture *thread,
				    struct task_times times, int64_t deadline);

// Asks for a snapshot within the thread's next period on a CPU. That takes perf events, and
// returns false without them.
bool capture_request_later(struct capture *capture, struct thread_capture *thread);

// Closes the thread's perf event, and stops waiting for it. Call capture_next() until it has no
// more before the thread is freed.
void capture_release(struct capture *capture, struct thread_capture *thread);

// Returns when there may be snapshots, or at the deadline on the monotonic clock.
// `idle_mask` is the signal mask for while no thread is being stopped.
void capture_wait(struct capture *capture, int64_t deadline, const sigset_t *idle_mask);

// Gives a snapshot that has come, which is borrowed until the next call. It never waits. Call it
// often: a thread that has stopped stands still until then.
bool capture_next(struct capture *capture, struct captured *captured_out);
