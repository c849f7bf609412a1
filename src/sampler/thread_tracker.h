// sampler/thread_tracker.h: follows processes and threads as they come and go.
#pragma once

#include "sampler/recorder.h"

// Starts to follow a process that was asked for, at the start or between ticks. Returns false if
// it is gone.
bool thread_tracker_add_target(struct recorder *recorder, pid_t pid);

// Observes the active threads, and up to `quiet_turns` of the quiet ones.
// Returns false once no target is left.
bool thread_tracker_tick(struct recorder *recorder, size_t quiet_turns);

// Settles the accounts of all threads, and forgets them.
void thread_tracker_end(struct recorder *recorder);
