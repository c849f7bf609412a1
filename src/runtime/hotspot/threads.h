// runtime/hotspot/threads.h: from a thread of the kernel to the JVM's JavaThread, and its name.
#pragma once

#include "runtime/hotspot/objects.h"

struct java_thread {
	pid_t inner_tid;
	uint64_t address; // Of its JavaThread. The collector's threads have none.
	uint64_t misses;  // How often it was wanted since it last had one.
	struct buffer name;
};

// All zeros is empty.
struct java_threads {
	struct number_map by_tid;
	VEC(struct java_thread) known;
	struct number_map listed; // From an inner tid to an index of `addresses`, as last seen.
	u64_vec addresses;
	uint64_t owners[256]; // Guesses of JavaThreads, by a hash of what they own.
};

void java_threads_deinit(struct java_threads *threads);

// The thread through which the JVM is being read. `runs_java` says that it surely has a JavaThread.
// Borrowed until the next call.
struct java_thread *java_threads_current(struct java_threads *threads, struct jvm *jvm,
					 bool runs_java);

// The id by which a JavaThread knows itself, or 0 if it has ended.
pid_t java_thread_tid(struct jvm *jvm, uint64_t thread);

// That id of the JavaThread that passes a test, or 0. The last to pass for `hash` is tried first.
pid_t java_threads_find_owner(struct java_threads *threads, struct jvm *jvm, uint64_t hash,
			      bool (*is_owner)(void *context, uint64_t thread), void *context);

// Its java.lang.Thread, and that of the virtual thread that it carries. Either may be 0.
uint64_t java_thread_object(const struct java_thread *thread, struct objects *objects);
uint64_t java_thread_mounted(const struct java_thread *thread, struct objects *objects);

// Replaces `name` by that of a java.lang.Thread, if that can be read.
void java_thread_read_name(struct objects *objects, uint64_t object, struct buffer *name);
