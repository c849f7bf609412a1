// sampler/recorder.h: the state of one recording. It belongs to the thread that makes it.
// Each of these calls only those below it:
//
//	sampler.c         starts that thread, and ticks
//	sink/handover.c   gives other threads an excerpt (sink/excerpt.c) between two ticks
//	sink/compaction.c frees what a recording has forgotten
//	many/             chooses among all processes, and accounts for their unseen children
//	left_out.c        notices children that are not followed
//	short_lived.c     samples threads that are too brief for ticks
//	thread_tracker.c  keeps the process set up to date, and has its threads looked at
//	go/goroutines.c   looks at the goroutines that are on no thread
//	cpu_totals.c      accounts for the CPU time that no thread has got
//	accounting.c      looks at one thread, and decides which stack its time goes to
//	waits.c           adds the lock, its holder and the holder's stack to a blocked one
//	sink/sink.c       takes all weight, into the stack table
//	capture/          gets snapshots of running threads
#pragma once

#include "sampler/capture/capture.h"
#include "sampler/many/process_table.h"
#include "sampler/process_set.h"
#include "sampler/settings.h"
#include "sampler/sink/sink.h"
#include "sampler/tick_clock.h"

struct left_out {
	bool has_children;
	int64_t checked_at, children_clock;
};

struct recorder {
	const struct sampler_settings *settings;
	struct tick_clock clock;
	struct process_set processes;
	struct process_table table; // Only with a filter.
	struct left_out left_out;
	struct capture capture;
	struct waits waits;
	struct sink sink;
	size_t compacted_size; // Of the profile, when it was last compacted.

	// Room for the stack in hand.
	struct snapshot *snapshot;
	struct stack stack;
};

static inline bool recorder_is_cpu_mode(const struct recorder *recorder)
{
	return recorder->settings->mode == SAMPLER_CPU;
}
