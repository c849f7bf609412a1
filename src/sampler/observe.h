// sampler/observe.h: gives each stretch of a thread's time to a stack.
//
// On the wall clock, a look at a thread weighs the time since the last, and a late tick loses
// nothing. CPU time is what the scheduler has counted since the thread's last snapshot.
#pragma once

#include "sampler/recorder.h"

// A thread that was not there at the start counts from the tick before.
void observe_begin(struct recorder *recorder, struct thread *thread);

// Returns whether the thread may have run since the last look.
bool observe(struct recorder *recorder, struct thread *thread);

// Takes recorder->snapshot as where the thread has been running.
void observe_snapshot(struct recorder *recorder, struct thread *thread);

// Gives up on the snapshot that was asked for. `outcome` is as for ledger_open().
void observe_no_snapshot(struct recorder *recorder, struct thread *thread, unsigned outcome);

// Places whatever time is left.
void observe_end(struct recorder *recorder, struct thread *thread);

// The CPU clock of a whole process also has what threads used that began and ended between two
// ticks. Call the first when it has been listed and before each tick, and the second after its
// threads have ended.
void observe_process(struct recorder *recorder, struct process *process);
void observe_process_end(struct recorder *recorder, struct process *process);
