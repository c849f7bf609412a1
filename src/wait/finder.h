// wait/finder.h: finds what a blocked thread waits on, and who holds that. It only reads the
// target. A wrong holder is worse than none, so whatever fails a check has no holder.
#pragma once

#include "wait/wait.h"

// Keeps what it has learnt of files and threads. One serves any number of processes, while their
// code files are open. Destroying NULL does nothing.
struct wait_finder;
struct wait_finder *wait_finder_create(void);
void wait_finder_destroy(struct wait_finder *finder);

static inline void wait_finder_destroyp(struct wait_finder **finder)
{
	wait_finder_destroy(*finder);
}

// Call it when code files have been closed.
void wait_finder_forget_files(struct wait_finder *finder);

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
