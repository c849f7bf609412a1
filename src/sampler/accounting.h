// sampler/accounting.h: gives each stretch of a thread's time to a stack.
//
// On the wall clock, a look at a thread weighs the time since the last, and a late tick loses
// nothing. CPU time is what the scheduler has counted since the thread's last snapshot.
#pragma once

#include "sampler/recorder.h"

// A thread that was not there at the start counts from the tick before.
void accounting_begin(struct recorder *recorder, struct thread *thread);

// Returns whether the thread may have run since the last look.
bool accounting_look(struct recorder *recorder, struct thread *thread);

// Takes in the snapshots that have come. Call it often: a stopped thread stands still until then.
void accounting_take_snapshots(struct recorder *recorder);

// Takes in recorder->snapshot, which an inherited event has taken and which brings its own weight.
void accounting_take_young(struct recorder *recorder, struct thread *thread, struct weight weight);

// Before a drain: places the CPU time for which no snapshot is to be expected.
void accounting_flush(struct recorder *recorder, struct thread *thread);

// Places whatever time is left.
void accounting_end(struct recorder *recorder, struct thread *thread);
