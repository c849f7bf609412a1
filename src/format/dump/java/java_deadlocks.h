// format/dump/java/java_deadlocks.h: the report that follows a HotSpot thread dump. It says who
// holds the lock that each thread waits for, and then repeats their stacks:
//
//	"till-1":
//	  waiting to lock monitor 0x7fb70c05f1c0 (object 0x69ec1a5c8, a java.lang.Object),
//	  which is held by "till-2"
#pragma once

#include "format/dump/java/java_waits.h"

// All zeros is empty.
struct java_deadlocks {
	struct number_map holders; // By the waiting thread's name. Both are of str_id.
	uint64_t address;	   // Of the lock that the line before named.
	size_t reports, marked;	   // The latter counts threads.
	bool has_unknown_thread;
};

void java_deadlocks_deinit(struct java_deadlocks *deadlocks);

void java_deadlocks_start_report(struct java_deadlocks *deadlocks, bool repeats_stacks);

// A line below a name in the report, other than a frame. That name's thread is open in the dump.
void java_deadlocks_read_line(struct java_deadlocks *deadlocks, struct java_waits *waits,
			      struct dump *dump, struct span line);

// The dump's open thread is the report's repeat of one that was counted. That one gets the label
// `deadlock`, and the repeat is discarded.
void java_deadlocks_mark(struct java_deadlocks *deadlocks, struct java_waits *waits,
			 struct dump *dump);

// Warns if the text was cut or edited so that the marks cannot be complete.
void java_deadlocks_finish(const struct java_deadlocks *deadlocks, struct diag *diag);
