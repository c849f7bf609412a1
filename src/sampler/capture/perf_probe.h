// sampler/capture/perf_probe.h: has the kernel take one snapshot of a running thread, without
// stopping it.
#pragma once

#include "sampler/capture/perf_ring.h"

// Sooner than this, the kernel would be catching the thread in the act of being armed.
enum { PERF_PROBE_LEAST_DELAY = 20000 };

// A whole sample must fit in 64 KiB.
enum { PERF_PROBE_STACK_SIZE = 60 << 10 };

// All zeros is closed.
struct perf_probe {
	// Its descriptor is readable when there is a snapshot, and hangs up when the thread ends.
	struct perf_ring ring;
	int64_t delay;
	bool is_armed;
};

// An event that never fires, or -1 if perf events are refused. The kernel takes milliseconds to
// set up for its first event, and holding this one keeps that from happening at a sample.
int perf_probe_open_idle(void);

// Fails with ESRCH if the thread is ending, and otherwise when descriptors or locked memory run
// out.
bool perf_probe_open(struct perf_probe *probe, pid_t tid, bool with_kernel, int file_budget);
void perf_probe_close(struct perf_probe *probe);

// Asks for a snapshot after the thread has been on a CPU for another `delay` nanoseconds.
// If one is due already, this only makes sure that it is still coming.
void perf_probe_arm(struct perf_probe *probe, int64_t delay);

// Returns false, without a system call, if the snapshot has not come yet.
bool perf_probe_collect(struct perf_probe *probe, pid_t tid, struct snapshot *snapshot);
