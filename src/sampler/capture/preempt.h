// sampler/capture/preempt.h: moves the calling thread to the CPU of another, so that it can preempt
// that.
//
// A request to stop needs some microseconds to reach another CPU, but a thread that makes a system
// call meanwhile sees it at once. So a cheap call that is made often would get nearly all samples.
// A timer has no such lead: we move to the thread's CPU and sleep, and our waking preempts it.
#pragma once

#include <sched.h>

#include "target/task.h"

// All zeros has not moved.
struct preemption {
	size_t moves;
	int home; // The CPU that we came from.
	cpu_set_t allowed;
};

// Returns whether it moved. Call it again after the sleep: on arriving we displace the thread, and
// the scheduler may hand it the CPU that we left.
bool preemption_follow(struct preemption *preemption, struct task *task);

// Gives the CPU back.
void preemption_end(struct preemption *preemption);
