// sampler/go/goroutines.h: gives the wall time of goroutines that are on no thread to their stacks.
// The time that they spend on one is that thread's, and accounting.c takes care of it.
//
// A tick has a budget. Goroutines beyond it take turns, and a look then weighs more. Those that
// have lately run have a budget of their own, so that thousands of parked ones do not blur them.
#pragma once

#include "sampler/recorder.h"

// The last tick looks at them all.
void goroutines_observe(struct recorder *recorder, struct process *process, bool is_last);

// Places whatever time is left.
void goroutines_end(struct recorder *recorder, struct process *process);
