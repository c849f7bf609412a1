// sampler/thread_tracker.h: follows processes and threads as they come and go.
#pragma once

#include "sampler/recorder.h"

enum { QUIET_LOOKS_PER_SECOND = 6400 };

// Starts to follow a process that was asked for, at the start or in a tick. Returns false if it is
// gone.
bool thread_tracker_add(struct recorder *recorder, struct newcomer newcomer);

// Settles the accounts of a process and forgets it, if it is followed.
void thread_tracker_remove(struct recorder *recorder, pid_t pid);

// Observes the active threads, and up to `quiet_turns` of the quiet ones.
// Returns false once no target is left.
bool thread_tracker_tick(struct recorder *recorder, size_t quiet_turns);

// Before a drain: places the time that would otherwise stay out of many profiles in a row.
void thread_tracker_flush(struct recorder *recorder);

// Settles the accounts of all threads, and forgets them.
void thread_tracker_end(struct recorder *recorder);
