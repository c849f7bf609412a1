// runtime/go/goroutines.h: lists goroutines, and reads those that are on no thread. Their stacks
// stand still, so nothing has to be stopped. See struct runtime for the calls.
#pragma once

#include "runtime/runtime.h"

size_t go_goroutines_count(void *state, struct target target);
uint64_t go_goroutines_peek(void *state, size_t slot);
bool go_goroutines_read(void *state, size_t slot, struct snapshot *snapshot, struct stack *stack);
