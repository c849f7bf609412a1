// wait/wait.h: a waiter, what it waits on, and who holds that.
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

// A blocked thread.
struct waiter {
	struct target target; // Seen through the thread.
	struct stack_reader *reader;
};
