// sampler/capture/inherited_events.h: perf events that a thread passes on to the threads and
// processes that it starts. They sample these from birth, and tell what is needed to unwind
// one that has ended.
#pragma once

#include "sampler/capture/perf_ring.h"
#include "target/maps.h"

struct cpu_ring {
	struct perf_ring ring;
	int cpu;
	uint64_t next_time; // Of its oldest record, or UINT64_MAX.
};

// All zeros is closed.
struct inherited_events {
	VEC(struct cpu_ring) rings; // The kernel lets only the events of one CPU be inherited.
	VEC(int) events;
	uint64_t horizon;
	VEC(char) record;
};

// Fails when locked memory runs out.
bool inherited_events_open(struct inherited_events *probe);
void inherited_events_close(struct inherited_events *probe);

// Has a thread and all that it will start sampled after each `period` nanoseconds on a CPU.
// Does nothing if the thread has ended, or descriptors run short.
void inherited_events_attach(struct inherited_events *probe, pid_t tid, int64_t period,
			     bool with_kernel, int file_budget);

// From all threads, also those that inherited them.
void inherited_events_detach(struct inherited_events *probe);

enum inherited_record_kind {
	INHERITED_BORN,
	INHERITED_RENAMED,
	INHERITED_EXEC,
	INHERITED_MAPPED,
	INHERITED_SAMPLED,
	INHERITED_LOST
};

// The texts are borrowed until the next call.
struct inherited_record {
	enum inherited_record_kind kind;
	pid_t pid, tid;
	pid_t parent_pid, parent_tid; // For INHERITED_BORN.
	struct span name;	      // For INHERITED_RENAMED and INHERITED_EXEC.
	struct maps_line code;	      // For INHERITED_MAPPED.
};

// After the first, the second gives what has happened up to then, in order of time.
// It fills the snapshot for INHERITED_SAMPLED.
void inherited_events_begin_reading(struct inherited_events *probe);
bool inherited_events_next(struct inherited_events *probe, struct inherited_record *record_out,
			   struct snapshot *snapshot);
