// sampler/thread_tracker.h: follows processes and threads as they come and go.
#pragma once

#include "sampler/recorder.h"

// Starts to follow the process that was asked for. Returns false if it is gone.
bool thread_tracker_begin(struct recorder *recorder);

// Observes the active threads, and up to `quiet_turns` of the quiet ones.
// Returns false once the process that was asked for has ended.
bool thread_tracker_tick(struct recorder *recorder, size_t quiet_turns);

// NULL if it is not followed.
struct process *thread_tracker_find_process(const struct recorder *recorder, pid_t pid);

// For one whose birth was reported, and which may have ended since. The caller names it.
struct process *thread_tracker_add_process(struct recorder *recorder, pid_t pid);
struct thread *thread_tracker_add_thread(struct recorder *recorder, struct process *process,
					 pid_t tid);

// Settles the accounts of all threads, and forgets them.
void thread_tracker_end(struct recorder *recorder);
