// sampler/look/look.h: one look at all threads or goroutines of a process, which are counted as in
// a dump. This is the part that is the same for a live process and for a core.
#pragma once

#include "base/diag.h"
#include "sampler/sink/stack_table.h"
#include "wait/finder.h"

struct seen_thread {
	pid_t tid;
	str_id name, lock;
	str_id crash;	 // The signal that it died of, in words.
	int64_t syscall; // The one that it sleeps in, or NO_SYSCALL.
	bool is_blocked, is_deadlocked;
	struct wait wait;
	unsigned outcome;   // Why its stack ends.
	uint64_t goroutine; // The one that it runs, or 0.
	index_vec stack;    // Locations, the leaf first.
	label_vec labels;   // Those of its runtime.
};

struct look {
	struct target target;
	pid_t pid;
	str_id process;
	struct code_files files;
	string_vec refusals;
	struct stack_reader reader;
	struct stack_table table;
	struct wait_finder *finder;
	VEC(struct seen_thread) threads;
	struct number_map thread_by_tid, goroutines, read_slots;
	size_t incomplete[STACK_OUTCOME_COUNT]; // How many stacks ended for each reason.

	// Room for the stack in hand.
	struct snapshot *snapshot;
	struct stack stack;
};

// The profile is empty. The look must stay where it is.
void look_init(struct look *look, struct target target, pid_t pid, struct profile *profile,
	       bool is_native);
void look_deinit(struct look *look);

str_id look_intern(struct look *look, struct span text);

// Reads the snapshot's stack into look->stack, and, unless `call` is NULL, what it waits for.
// The result has no name and no frames yet.
struct seen_thread look_read(struct look *look, struct snapshot *snapshot,
			     const struct task_call *call);

// Keeps the thread with look->stack, or without frames if `outcome` is no enum unwind_stop.
// It takes the place of an earlier sight of that thread.
void look_add_thread(struct look *look, struct seen_thread thread, unsigned outcome);

// Counts the goroutines that are on no thread, each once however often it is called.
void look_add_goroutines(struct look *look);

// Whether the threads of a cycle, each waiting for the next, were in it at one moment, and stay so.
typedef bool cycle_check(void *context, const index_vec *cycle);

// Marks deadlocks, and breaks the other cycles by forgetting a holder. `confirm` may be NULL.
void look_settle_cycles(struct look *look, cycle_check *confirm, void *context);

// Completes the profile, with addresses and not yet with names.
void look_finish(struct look *look, struct recording *recording, struct diag *diag);
