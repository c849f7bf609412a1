// sampler/capture/call_bias.h: tells whether stops fell in system calls more often than the time
// did. Why they can is in preempt.h, which cannot help threads that run in short bursts.
#pragma once

#include "target/task.h"

// All zeros has seen nothing.
struct call_bias {
	int64_t stops;
	// In clock ticks: the CPU time of the stopped threads, what the kernel calls system time,
	// and what led up to stops in calls.
	int64_t all, system, stopped_in_calls;
};

// Preempting costs a thread time, so it is for those whose stops keep falling in calls.
struct thread_calls {
	struct task_usage usage; // At its last stop.
	unsigned suspicion;
	unsigned preemptions_left;
};

void call_bias_count(struct call_bias *bias, struct task *task, struct thread_calls *thread,
		     bool is_in_call);

// The caller frees the warning, which is NULL if the stops had no such lean.
char *call_bias_warning(const struct call_bias *bias);
