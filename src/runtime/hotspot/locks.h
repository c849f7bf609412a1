// runtime/hotspot/locks.h: the monitor or java.util.concurrent lock that a thread waits for.
#pragma once

#include "runtime/hotspot/threads.h"

// As find_lock() of a runtime. A lock is named by its class.
bool java_locks_find(struct objects *objects, struct java_threads *threads,
		     const struct java_thread *thread, struct buffer *name,
		     struct runtime_lock *lock_out);
