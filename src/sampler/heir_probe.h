// sampler/heir_probe.h: perf events that a thread passes on to the threads and processes that it
// starts. They sample these heirs from birth, and tell what is needed to unwind one that has ended.
#pragma once

#include "sampler/maps.h"
#include "sampler/perf_ring.h"

struct heir_ring {
	struct perf_ring ring;
	int cpu;
	uint64_t next_time; // Of its oldest record, or UINT64_MAX.
};

// All zeros is closed.
struct heir_probe {
	VEC(struct heir_ring) rings; // The kernel lets only the events of one CPU be inherited.
	VEC(int) events;
	uint64_t horizon;
	VEC(char) record;
};

// Fails when locked memory runs out.
bool heir_probe_open(struct heir_probe *probe);
void heir_probe_close(struct heir_probe *probe);

// Has a thread and its future heirs sampled after each `period` nanoseconds on a CPU.
// Does nothing if the thread has ended, or descriptors run short.
void heir_probe_attach(struct heir_probe *probe, pid_t tid, int64_t period, int file_budget);

// From all threads, heirs included.
void heir_probe_detach(struct heir_probe *probe);

enum heir_news_kind { HEIR_BORN, HEIR_RENAMED, HEIR_EXEC, HEIR_MAPPED, HEIR_SAMPLED, HEIR_LOST };

// The texts are borrowed until the next call.
struct heir_news {
	enum heir_news_kind kind;
	pid_t pid, tid;
	pid_t parent_pid, parent_tid; // For HEIR_BORN.
	struct span name;	      // For HEIR_RENAMED and HEIR_EXEC.
	struct maps_line code;	      // For HEIR_MAPPED.
};

// After the first, the second gives what has happened up to then, in order of time.
// It fills the snapshot for HEIR_SAMPLED.
void heir_probe_begin_news(struct heir_probe *probe);
bool heir_probe_next_news(struct heir_probe *probe, struct heir_news *news_out,
			  struct snapshot *snapshot);
