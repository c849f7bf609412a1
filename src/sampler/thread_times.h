// sampler/thread_times.h: enters what the scheduler has counted in a thread's account.
#pragma once

#include "sampler/recorder.h"

// Returns whether the times have moved.
bool thread_times_read(struct recorder *recorder, struct thread *thread);

// For a thread or process that is met with this much CPU time: whether that is from before. All the
// time of a newborn is ours to count, but an adopted child can be of any age.
bool thread_times_predate_recording(const struct recorder *recorder, const struct process *process,
				    int64_t cpu_time);

// On a CPU, or waiting for one.
static inline int64_t thread_times_awake(struct task_times old, struct task_times times)
{
	return times.run - old.run + times.queued - old.queued;
}
