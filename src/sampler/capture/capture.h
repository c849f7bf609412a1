// sampler/capture/capture.h: gets snapshots of running threads, by perf events or else by stopping
// them. A thread first needs a CPU, so a snapshot is asked for, and later comes from
// capture_next().
#pragma once

#include <signal.h>

#include "sampler/capture/call_bias.h"
#include "sampler/capture/inherited_events.h"
#include "sampler/capture/long_calls.h"
#include "sampler/capture/perf_probe.h"
#include "sampler/capture/preempt.h"
#include "sampler/capture/stop_probe.h"

struct thread;

// What the threads of a process have shown, for a new one that may end before it shows the same.
// All zeros is nothing.
struct capture_habits {
	unsigned
		needs_holds; // For this many more new threads, unless one of them needs a hold too.
	struct long_calls long_calls;
};

// With whether a new thread's stack could be read right only while it stood still.
void capture_habits_note(struct capture_habits *habits, bool needs_hold);

struct thread_capture {
	struct thread *owner; // Only handed back.
	struct task *task;
	struct capture_habits *habits;
	bool is_awaited;
	bool asks_for_hold; // The caller's: what it will read from memory must be of the same
			    // moment.

	struct perf_probe perf;
	bool lacks_perf;
	bool follows_ticks; // Its perf event never goes on by itself. The caller sets this.

	bool is_stopping;
	unsigned hold_credit; // See capture_note_reach().
	bool has_had_snapshot;
	bool is_retaken; // Its next snapshot replaces one that needed a hold.
	bool is_forgotten;
	struct long_calls long_calls;
	struct call_bias call_bias;
	uint64_t slices_at_request;
	unsigned missed_preemptions; // Since its last stop.
	struct task_times at_stop;   // Its times at the last stop.
};

// `task` and `habits` must outlive it.
void thread_capture_init(struct thread_capture *thread, struct thread *owner, struct task *task,
			 struct capture_habits *habits);

struct captured {
	struct thread *thread;
	struct snapshot *snapshot;
	bool is_in_call;     // Only a stop tells this.
	bool is_overcounted; // By the kernel's count, the time was spent outside calls.
};

typedef VEC(struct thread_capture *) thread_capture_vec;

struct capture {
	// The caller sets these five.
	int64_t period;
	bool is_cpu_mode; // Perf events then go on by themselves, about once in a period.
	bool wants_kernel;
	int file_budget; // As for struct task.
	pid_t child;	 // Of the caller's, whose end we may be the ones to hear of.

	bool has_perf;
	int idle_event;
	struct inherited_events inherited; // capture_wait() also wakes for these.
	uint64_t random;

	struct stop_probe stops;
	struct stop_event held; // The thread that stands still while its snapshot is read, if its
				// id is not 0.
	bool can_hold;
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
	CAPTURE_SPARED,	  // Only a stop could give one, and that could cut a write short.
	CAPTURE_FAILED,
};

// `times` are the thread's, just read. Past `deadline`, on the monotonic clock, nothing slow is
// tried.
enum capture_answer capture_request(struct capture *capture, struct thread_capture *thread,
				    struct task_times times, int64_t deadline);

// Asks for a snapshot within the thread's next period on a CPU. That takes perf events, and
// returns false without them.
bool capture_request_later(struct capture *capture, struct thread_capture *thread);

// Moves us to the thread's CPU, as far as that is possible, until the preemption is ended.
void capture_take_cpu(struct capture *capture, struct thread_capture *thread, int64_t deadline,
		      struct preemption *preemption);

// A snapshot has this much of the stack. The rest of memory is true to its moment only if the
// thread is held until it has been read, which takes a stop even where there are perf events.
enum { CAPTURE_STACK_SIZE = PERF_PROBE_STACK_SIZE };

// Whether `asks_for_hold` has any effect.
bool capture_can_hold(const struct capture *capture, const struct thread_capture *thread);

// Call it for each snapshot, with whether it `needs_hold`. While that keeps happening, the thread
// is held. Returns whether this snapshot is best replaced by the next.
bool capture_note_reach(struct capture *capture, struct thread_capture *thread,
			const struct snapshot *snapshot, bool needs_hold);

// Closes the thread's perf event, and stops waiting for it.
void capture_release(struct capture *capture, struct thread_capture *thread);

// Likewise, for good. Call capture_next() until it has no more before the thread is freed.
void capture_forget(struct capture *capture, struct thread_capture *thread);

// Returns when there may be snapshots, or at the deadline on the monotonic clock.
// `idle_mask` is the signal mask for while no thread is being stopped.
void capture_wait(struct capture *capture, int64_t deadline, const sigset_t *idle_mask);

// Gives a snapshot that has come, which is borrowed until the next call. It never waits. Call it
// often: a thread that has stopped or is held stands still until then.
bool capture_next(struct capture *capture, struct captured *captured_out);
