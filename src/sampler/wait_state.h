// sampler/wait_state.h: what a recording knows of locks, their waiters and their holders.
#pragma once

#include "sampler/sink/stack_table.h"
#include "sampler/weight.h"
#include "wait/finder.h"

struct thread;

// What a thread waits on for as long as its blocked stack holds. All zeros is nothing.
struct thread_wait {
	struct wait wait;
	str_id lock;
	struct stack_ref labelled; // That stack with the labels that its time last got.

	// As a holder.
	bool has_debts;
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
		str_id name;	       // If it is not. 0 once it has ended.
		bool is_asleep;	       // In its blocked stack.
	} known[KNOWN_HOLDERS];
};
