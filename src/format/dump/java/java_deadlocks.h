// format/dump/java/java_deadlocks.h: the report that follows a HotSpot thread dump. It says who
// holds the lock that each thread waits for, and then repeats their stacks:
//
//	"till-1":
//	  waiting to lock monitor 0x00007fb70c05f1c0 (object 0x000000069ec1a5c8, a
// java.lang.Object), 	  which is held by "till-2"
#pragma once

#include "format/dump/dump.h"

// All zeros is empty.
struct java_deadlocks {
	struct number_map samples; // By name and stack, of the first `indexed` samples.
	size_t indexed;
	struct number_map holders; // By the waiting thread's name. Both are of str_id.
	size_t reports, marked;	   // The latter counts threads.
	bool has_unknown_thread;
};

void java_deadlocks_deinit(struct java_deadlocks *deadlocks);

void java_deadlocks_start_report(struct java_deadlocks *deadlocks);

// The dump's open thread is the report's, and waits for `holder`.
void java_deadlocks_add_holder(struct java_deadlocks *deadlocks, struct dump *dump,
			       struct span holder);

// The dump's open thread is the report's repeat of one that was counted. That one gets the label
// `deadlock`, which may leave its former sample with a count of 0. The repeat is discarded.
void java_deadlocks_mark(struct java_deadlocks *deadlocks, struct dump *dump);

// Warns if the text was cut or edited so that the marks cannot be complete.
void java_deadlocks_finish(const struct java_deadlocks *deadlocks, struct diag *diag);
