// wait/thread_ids.h: a lock records its owner by the id that the owner has in its PID namespace.
// This finds the thread with such an id, and so also shows that there is one. All zeros is empty.
#pragma once

#include "wait/wait.h"

enum { THREAD_ID_SLOTS = 4096 };

struct thread_ids {
	struct known_id {
		const struct stack_reader *process;
		pid_t inner_tid, tid;
		bool is_outside;     // In another process.
		int64_t next_search; // For one that was not found.
	} slots[THREAD_ID_SLOTS];
};

// A thread of the waiter's process, or 0. If `shared` is not 0, it may also be one of a process
// that has mapped the same memory as the waiter has there.
pid_t thread_ids_find(struct thread_ids *ids, struct waiter waiter, pid_t inner_tid,
		      uint64_t shared);
