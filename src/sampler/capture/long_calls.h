// sampler/capture/long_calls.h: finds the threads that must never be stopped.
//
// A stop acts on a system call as a signal does. Most calls are restarted, but a blocking write
// that has sent some of its bytes returns short. Nothing tells which call a running thread is in,
// so before a thread that sleeps is stopped, it is watched to see where it does.
#pragma once

#include "target/task.h"

// All zeros has seen nothing.
struct long_calls {
	bool are_made;
	bool writes_much;   // Its writes, to whatever, have been large on average.
	unsigned assurance; // Grows as it is watched and makes no such call.
	uint64_t slices;    // When the counts below were read.
	uint64_t sleeps;    // Our own stops included.
	int64_t calm_from;  // The run time at which its last sleep is long past.
	struct task_writes writes;
};

// For each time that the thread is seen blocked.
void long_calls_note_blocked(struct long_calls *calls, struct task *task,
			     const struct task_call *call);

// For each stop.
void long_calls_note_stopped(struct long_calls *calls, struct task *task,
			     const struct task_call *call);

// Adds what an ended thread has shown to what its `siblings` have. A new one starts with their
// assurance.
void long_calls_note_end(const struct long_calls *calls, struct long_calls *siblings);

// Whether the thread has to be watched before it is stopped. `times` are its own, just read.
bool long_calls_are_suspected(struct long_calls *calls, struct task *task, struct task_times times);

// Takes one look at such a thread. Returns whether more are needed.
bool long_calls_watch(struct long_calls *calls, struct task *task);
