// runtime/python/threads.h: what Python knows of a thread: its state, its name and the GIL.
#pragma once

#include "base/hash.h"
#include "runtime/python/foothold.h"

struct python_thread {
	pid_t inner_tid;
	uint64_t interpreter, state, pthread; // All 0 while it has no state.
	struct python_foothold foothold;
	struct buffer name;
	int64_t next_naming; // On the monotonic clock.
};

// All zeros is empty.
struct python_threads {
	struct number_map by_tid;
	VEC(struct python_thread) items;
	uint64_t active; // The dict in which `threading` keeps its threads.
	int64_t next_search;
};

void python_threads_deinit(struct python_threads *threads);

// The thread that the target is seen through. Borrowed until the next call.
struct python_thread *python_threads_get(struct python_threads *threads, struct target target);

// Brings its state up to date, and returns whether it has one.
bool python_thread_find_state(struct python_thread *thread, struct python_heap *python);

// The id by which the thread of a state knows itself.
pid_t python_state_tid(struct python_heap *python, uint64_t state);

// Empty if `threading` does not know it. Borrowed from the thread.
struct span python_thread_name(struct python_threads *threads, struct python_thread *thread,
			       struct python_heap *python);

struct python_gil {
	uint64_t start, limit; // Of its mutexes and condition variables.
	uint64_t holder;       // A thread's state, or 0.
};

struct python_gil python_thread_gil(const struct python_thread *thread, struct python_heap *python);
