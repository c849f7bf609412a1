// format/dump/java/java_waits.h: who waits for whom in a Java dump. It gathers the threads of one
// moment with their locks, and then gives each waiter the labels of model/labels.h.
#pragma once

#include "format/dump/dump.h"
#include "format/dump/java/java_heading.h"

// Threads can synchronize on an object and park for it, and these are two locks.
enum java_lock_kind { JAVA_MONITOR, JAVA_SYNCHRONIZER };

struct java_lock {
	struct span class_name;
	uint64_t address; // Or its identity hash. 0 if unknown.
};

// A thread as another line refers to it. Either part may be missing.
struct java_owner {
	str_id name;
	int64_t id;
};

struct java_thread {
	str_id name;
	int64_t id, tid;
	uint32_t sample;
	str_id lock; // The one that it waits for, as a label.
	uint64_t address;
	struct java_owner owner; // Of that lock, if the thread's own lines say.
	str_id deadlock;	 // A label, if the VM reports one.
	uint32_t twin;		 // An earlier thread with the same name and stack, or NO_INDEX.
};

// All zeros is empty.
struct java_waits {
	VEC(struct java_thread) threads;
	size_t indexed; // So many are in the next four maps, if they were counted.
	struct number_map by_name, by_id, by_name_and_id, by_name_and_stack; // Indexes of threads.
	struct number_map holders[2];	  // The same, by kind and address.
	struct number_map reported;	  // Names of holders, by address.
	struct number_map reported_waits; // A set, by the waiter's name and the address.
	bool lists_synchronizers;	  // The last thread's lines have come to that list.
};

void java_waits_deinit(struct java_waits *waits);

// Opens a thread in the dump, whose last one must be closed. If the moment has that thread
// already, another moment begins.
void java_waits_open_thread(struct java_waits *waits, struct dump *dump,
			    const struct java_heading *heading);

// These are about the last thread, even once it is closed.
void java_waits_add_wait(struct java_waits *waits, struct dump *dump, struct java_lock lock);
void java_waits_add_owner(struct java_waits *waits, struct java_owner owner);
void java_waits_add_held(struct java_waits *waits, const struct dump *dump,
			 enum java_lock_kind kind, uint64_t address);

// A deadlock report names holders that the threads' own lines may not show.
void java_waits_add_reported(struct java_waits *waits, str_id waiter, uint64_t address,
			     str_id holder);

// Whether an earlier report has the last thread waiting there. jhsdb may yet call it "locked".
bool java_waits_is_reported(const struct java_waits *waits, uint64_t address);

// A counted thread with this name and stack, or NULL. Each is found once, after java_waits_index().
struct java_thread *java_waits_take_repeated(struct java_waits *waits, str_id name,
					     const index_vec *stack);

// Call it once the last thread is closed, if the dump is to open one that is not counted.
void java_waits_index(struct java_waits *waits, const struct dump *dump);

// Ends the moment, whose threads must be closed. It may leave samples with a count of 0.
void java_waits_settle(struct java_waits *waits, struct dump *dump);
