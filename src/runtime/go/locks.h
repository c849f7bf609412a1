// runtime/go/locks.h: the mutex, semaphore or channel that a parked goroutine waits for.
#pragma once

#include "runtime/go/state.h"

// Sets the lock of stack->goroutine, if the frames and the copy of the stack show one.
void go_locks_find(struct go_state *go, const struct snapshot *snapshot, struct stack *stack);
