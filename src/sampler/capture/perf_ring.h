// sampler/capture/perf_ring.h: perf events that take snapshots, and the ring in which the kernel
// puts them.
#pragma once

#include <linux/perf_event.h>

#include "target/snapshot.h"

// A sample after each `period` nanoseconds on a CPU, with its time, the registers and
// `stack_size` bytes, and perhaps the kernel's frames.
struct perf_event_attr perf_snapshot_event(int64_t period, uint32_t stack_size, bool with_kernel);

// For one thread, where 0 is the caller, and on one CPU or with -1 on any. Returns a descriptor,
// or -1 with errno set.
int perf_open(const struct perf_event_attr *event, pid_t tid, int cpu);

// All zeros is closed. A position counts all the bytes that were ever written.
struct perf_ring {
	struct perf_event_mmap_page *control;
	size_t size;
	int fd;
};

// Takes the event over, and closes it if locked memory has run out. `size` is a power of two.
bool perf_ring_open(struct perf_ring *ring, int fd, size_t size);
void perf_ring_close(struct perf_ring *ring);

// The header of the oldest record, and the position of its body. Returns false if there is none.
bool perf_ring_peek(const struct perf_ring *ring, struct perf_event_header *header_out,
		    uint64_t *body_out);

// Lets the kernel overwrite the oldest record.
void perf_ring_drop(struct perf_ring *ring, struct perf_event_header header);

void perf_ring_copy(const struct perf_ring *ring, uint64_t at, void *out, size_t size);
uint64_t perf_ring_word(const struct perf_ring *ring, uint64_t at);

// `at` is where the call chain of a sample begins. Live memory will be read through `tid`.
void perf_ring_read_snapshot(const struct perf_ring *ring, uint64_t at, pid_t tid,
			     struct snapshot *snapshot);
