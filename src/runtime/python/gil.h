// runtime/python/gil.h: who waits for the GIL, and who has it.
#pragma once

#include "runtime/python/threads.h"

// As find_lock() of a runtime, for a thread whose state has been found.
bool python_gil_find_lock(const struct python_thread *thread, struct python_heap *python,
			  uint64_t futex, struct buffer *name, struct runtime_lock *lock_out);
