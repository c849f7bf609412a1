// sampler/recorder.h: the state of one recording. It belongs to the thread that makes it.
//
//	sampler.c    starts that thread, and ticks
//	thread_tracker.c     keeps the lists of processes and threads
//	observe.c    looks at one thread, and decides which stack its time goes to
//	running.c    gets snapshots of running threads
//	heirs.c      gets them of threads that are too brief for that
//	cpu_totals.c accounts for the CPU time that is still missing
#pragma once

#include "sampler/capture/call_bias.h"
#include "sampler/capture/inherited_events.h"
#include "sampler/capture/perf_probe.h"
#include "sampler/capture/stop_probe.h"
#include "sampler/stack_table.h"
#include "target/live.h"

struct moment {
	int64_t tick;
	int64_t time; // Nanoseconds since the start.
};

struct thread {
	struct task task;
	struct process *process;
	str_id name;
	int64_t named_at;

	struct moment seen; // Its time up to here is accounted for.
	struct task_times times;
	int64_t quiet_from; // Unless its times move again.
	bool was_running;
	bool is_quiet;
	bool is_zombie; // A main thread stays listed until the others have ended.
	bool is_gone;
	bool is_parent; // It has been seen to start a thread or process.
	bool is_heir;	// Inherited events sample it, in place of its own.

	struct account blocked; // Where it was when last seen, if it was blocked.
	struct account running; // Its last snapshot.
	struct weight awaiting; // It was seen running, and a snapshot has been asked for.
	struct weight unplaced; // It is known to have run, and the next snapshot gets this too.
	int64_t prepaid;	// CPU time that it got as an heir, ahead of the scheduler's count.

	struct perf_probe perf;
	bool lacks_perf;
	bool is_stopping;
	bool is_awaited;
	struct thread_calls calls;
	unsigned missed_preemptions; // Since its last stop.
	struct task_times at_stop;   // Its times at the last stop.
	size_t copy_size;	     // How much of its stack a snapshot needs.
};

typedef VEC(struct thread *) thread_vec;

struct process {
	pid_t pid;
	int task_folder;
	str_id name;
	thread_vec threads; // The main thread comes first.
	struct stack_reader reader;
	bool is_heir;			// It was born in this round of heirs.c.
	int64_t seen_tick;		// When any of its threads was last looked at.
	int64_t cpu_clock, cpu_counted; // Its CPU time, and how much of that has a thread.
	int64_t children_clock;		// The CPU time of the children that it has waited for.
};

// So that memory does not grow with time, the heirs after these share their labels.
enum { MAX_LABELLED_HEIRS = 10000 };

struct heir_counts {
	int64_t births, ends; // Of threads.
	int64_t catches;      // Samples of heirs.
	int64_t sampled;      // The nanoseconds of all samples, their parents' included.
};

struct heirs {
	struct inherited_events probe;
	bool is_refused;
	int64_t period;		   // Of the events of this round; 0 if there is none.
	int64_t renewal, rest_end; // When this round is over, and before when none may begin.
	int64_t rounds;		   // In a row.
	struct heir_counts round;  // Since the last renewal.
	int64_t births;
	int64_t uncounted; // Nanoseconds that have not yet made up a sample.
};

struct recorder {
	const struct sampler_settings *settings;
	struct recording *recording;
	int64_t period;
	// A look weighs the time between these two. If a tick is late, `previous` is moved on by as
	// much, and that time goes to the look before: what delays us is often the very work that
	// has just ended when we get a CPU.
	struct moment previous, now;
	int64_t lateness;
	int64_t tick_began; // On the monotonic clock.
	uint64_t random;
	int file_budget;

	VEC(struct process *) processes; // The one that was asked for comes first.
	pid_vec newborn;		 // Children that were noticed in this tick.
	size_t next_quiet;		 // Whose turn it is among the quiet threads.

	bool has_perf;
	struct stop_probe stops;
	struct call_bias call_bias;
	unsigned slow_preemptions;
	bool may_hold_threads; // Some stop has been asked for and not yet been dealt with.
	thread_vec awaited;    // Those with a snapshot on its way.
	struct heirs heirs;
	int64_t children_unplaced; // CPU time of children that have been waited for.

	struct code_files files;
	struct stack_table stack_table;
	struct snapshot *snapshot;
	struct stack stack;
	string_vec refusals; // Why some runtimes show only native frames.
};

// A number from 0 up to but not including `limit`.
static inline int64_t recorder_random(struct recorder *recorder, int64_t limit)
{
	return (int64_t)(hash_mix(0, recorder->random++) % (uint64_t)limit);
}
