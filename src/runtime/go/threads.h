// runtime/go/threads.h: finds the goroutine that a thread runs. Where the runtime works for it on
// the thread's own stack, the system stack, the two stacks are joined.
#pragma once

#include "runtime/runtime.h"

void go_threads_walk(void *state, struct snapshot *snapshot, struct stack *stack);
uint64_t go_threads_current_goroutine(void *state, struct target thread);
