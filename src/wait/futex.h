// wait/futex.h: waits on a futex, and the owners that glibc records beside one on x86-64.
#pragma once

#include "wait/wait.h"

struct futex_wait {
	uint64_t address;
	uint32_t value; // That the waiter saw there.
	bool is_shared, inherits_priority, has_timeout;
};

// False for a call that is no wait on a futex.
bool futex_decode(const struct task_call *call, struct futex_wait *futex_out);

struct futex_lock {
	enum wait_kind kind;
	uint64_t address; // Of the whole lock.
	pid_t owner;	  // In its own namespace, and not yet known to exist; or 0.
	bool is_shared;	  // Between processes.
};

// The lock that the memory around the futex is, if all of its fields agree. It can be glibc's only
// if the wait `is_in_libc`.
struct futex_lock futex_read_lock(struct target target, struct futex_wait futex, bool is_in_libc);
