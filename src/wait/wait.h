// wait/wait.h: what a blocked thread waits on, and who holds that. It only reads the target.
// A wrong holder is worse than none, so whatever fails a check has no holder.
#pragma once

#include "runtime/stack_reader.h"
#include "target/arch.h"

enum wait_kind {
	WAIT_NONE,
	WAIT_UNOWNED, // No holder can be known, as for a condition variable.
	WAIT_MUTEX,
	WAIT_PI_FUTEX,
	WAIT_RWLOCK,
	WAIT_JOIN,
	WAIT_RUNTIME, // A lock of Java's or Python's.
	WAIT_FILE_LOCK,
	WAIT_PIPE,
	WAIT_CHILD,
};

// All zeros is nobody.
struct holder {
	pid_t tid; // As the target lists its threads. It may be the waiter, or in another process.
	// Only the process is known, and `tid` is its id. It has several threads, so that neither
	// this id nor the main thread's stack may be given as the holder's.
	bool is_process;
};

// A plain value. It holds for as long as the thread sleeps, but for the holder.
struct wait {
	enum wait_kind kind;
	struct holder holder;
	uint64_t id; // In one process, waits of one kind with the same id have the same holder.
	bool has_passing_name; // It is named by an address or file, of which there is no end.
	bool has_timeout;

	// For finding the holder again.
	uint32_t runtime_row;
	uint64_t name_hash;
	struct task_call call;
};

// Keeps what it has learnt of files and threads. One serves any number of processes, while their
// code files are open. Destroying NULL does nothing.
struct wait_finder;
struct wait_finder *wait_finder_create(void);
void wait_finder_destroy(struct wait_finder *finder);

static inline void wait_finder_destroyp(struct wait_finder **finder)
{
	wait_finder_destroy(*finder);
}

// A blocked thread.
struct waiter {
	struct target target; // Seen through the thread.
	struct stack_reader *reader;
};

// `stack` is the thread's, which the reader has just read. Of `call`, the number and arguments are
// used. Returns the name of the lock, which is borrowed until the next call. That is empty, and the
// kind is WAIT_NONE, if the thread waits on nothing that we know.
struct span wait_find(struct wait_finder *finder, struct waiter waiter,
		      const struct task_call *call, const struct stack *stack,
		      struct wait *wait_out);

// Who holds it now. A lock can change hands while a waiter sleeps on.
struct holder wait_find_holder(struct wait_finder *finder, struct waiter waiter,
			       const struct wait *wait);

// The name of a holder outside the threads that the caller knows; empty if it cannot be had.
// Borrowed until the next call.
struct span wait_name_holder(struct wait_finder *finder, struct target target,
			     struct holder holder);
