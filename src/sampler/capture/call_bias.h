// sampler/capture/call_bias.h: keeps the share of a thread's stops that fall in system calls to
// what the kernel counts as its system time. Why stops lean that way is in preempt.h, which cannot
// help threads that run in short bursts.
#pragma once

#include "target/task.h"

// Of one thread. All zeros has seen nothing.
struct call_bias {
	// Preempting costs a thread time, so it is for those whose stops keep falling in calls.
	unsigned suspicion;
	unsigned preemptions_left;

	struct task_usage usage; // At its last stop.
	// These fade, so that they follow the phases of a program. The last two are in clock ticks.
	double stops, stops_in_calls;
	double all_time, system_time;
};

// For each stop. One that found the thread waiting for a CPU `is_exact`. Returns false if the stop
// is one too many in a call.
bool call_bias_admit(struct call_bias *bias, struct task *task, bool is_in_call, bool is_exact);
