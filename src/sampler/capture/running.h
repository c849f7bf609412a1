// sampler/capture/running.h: gets snapshots of running threads, by perf events or else by stopping
// them. They come in later, since a thread first needs a CPU, and go to observe_snapshot().
#pragma once

#include <signal.h>

#include "sampler/recorder.h"

void running_request(struct recorder *recorder, struct thread *thread);

// For a blocked thread whose CPU time is wanted. It takes perf events.
void running_request_later(struct recorder *recorder, struct thread *thread);

// Releases the perf event of a thread that has not run for long.
void running_rest(struct recorder *recorder, struct thread *thread);

// Takes a last snapshot if there is one, and drops all references to the thread.
void running_forget(struct recorder *recorder, struct thread *thread);

// Lets go of the threads that have stopped by now. Call it often: they are standing still.
void running_collect_stops(struct recorder *recorder);

// Takes the snapshots that come, and returns after some or at the deadline on the monotonic clock.
// `idle_mask` is the signal mask for while no thread is being stopped.
void running_wait(struct recorder *recorder, int64_t deadline, const sigset_t *idle_mask);
