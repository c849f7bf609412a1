// sampler/waits.h: gives the time of a blocked thread to its lock, the holder and the holder's
// stack.
//
// A stack counts as the holder's only if the thread is seen to hold the lock while it stands there.
// A sleeping holder shows that at once. For one that runs, the time becomes a debt, which the next
// such stack of that thread pays.
#pragma once

#include "sampler/stack_table.h"
#include "sampler/weight.h"
#include "wait/wait.h"

struct recorder;
struct thread;

// What a thread waits on for as long as its blocked stack holds. All zeros is nothing.
struct thread_wait {
	struct wait wait;
	str_id lock;
	struct stack_ref labelled; // That stack with the labels that its time last got.

	// As a holder.
	bool has_debts;
	bool has_let_go;  // Of a lock, between a look at its waiter and the snapshot.
	int64_t asked_at; // The tick in which a snapshot was last wanted.
	struct thread *next_in_bucket;
};

struct debt {
	struct thread *waiter;
	struct stack_ref stack;
	struct weight weight;
	str_id lock, holder_name;
	pid_t holder_tid;
	bool is_coarse;	  // See MOST_DETAILED_SAMPLES.
	index_vec frames; // Of the chain of holders so far, the root first.

	// The chain's last link: `debtor` holds what `link` waits on.
	struct thread *link, *debtor;
	struct wait wait;
};

typedef VEC(struct debt) debt_vec;

enum { KNOWN_HOLDERS = 64, THREAD_BUCKETS = 1024 };

// All zeros is a fresh start.
struct waits {
	struct wait_finder *finder;
	struct thread *threads[THREAD_BUCKETS]; // Of all processes, by id.
	debt_vec debts;
	struct number_map stack_index;
	uint64_t salt; // Sets this recording's keys apart from those of others.
	struct number_map passing_names[2];
	size_t detailed_samples;

	// Many threads may wait for one lock. Its holder is found once, until a stack is read.
	uint64_t epoch;
	struct known_holder {
		uint64_t lock, epoch;
		int64_t tick;
		struct holder holder;
		struct thread *thread; // If it is recorded.
		bool is_asleep;	       // In its blocked stack.
	} known[KNOWN_HOLDERS];
};

void waits_deinit(struct waits *waits);

// The thread's blocked stack has just been read, and is still in the recorder.
void waits_find(struct recorder *recorder, struct thread *thread, const struct task_call *call);

// Takes the time up to a look that found the thread blocked. Returns a holder that runs and of
// which a snapshot is wanted, or NULL.
struct thread *waits_charge(struct recorder *recorder, struct thread *thread, struct weight weight);

// Where other time in its blocked stack goes.
struct stack_ref waits_labelled_stack(struct recorder *recorder, struct thread *thread);

// Pays what it can of a thread's debts, with a snapshot that has just come or else with its blocked
// stack.
void waits_pay(struct recorder *recorder, struct thread *thread, const struct stack_ref *running);

// A thread can be a holder between these two. The second closes the debts that involve it.
void waits_begin_thread(struct recorder *recorder, struct thread *thread);
void waits_end_thread(struct recorder *recorder, struct thread *thread);

// Closes all debts and forgets all indexes, before the stack table is rebuilt.
void waits_reset(struct recorder *recorder);
