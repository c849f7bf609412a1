// sampler/capture/snapshot.h: the registers and stack of a thread at one moment, and behind them
// the live memory of its process. One is used over and over.
#pragma once

#include <sys/types.h>

#include "unwind/unwind.h"

enum { SNAPSHOT_MAX_COPY = 512 << 10, SNAPSHOT_PAGE_SIZE = 4096, SNAPSHOT_PAGES = 16 };

struct snapshot {
	pid_t tid;
	struct registers registers;
	struct unwind_memory memory;
	bool has_read_live;
	bool has_outgrown_copy; // Live memory was read soon after the end of the copy.

	uint64_t page_addresses[SNAPSHOT_PAGES];
	char pages[SNAPSHOT_PAGES][SNAPSHOT_PAGE_SIZE];
	char copy[SNAPSHOT_MAX_COPY];
};

// For a stack that the caller has already put into `copy`.
void snapshot_init(struct snapshot *snapshot, pid_t tid, const struct registers *registers,
		   size_t copied);

// Copies up to `size` bytes of stack from the thread.
void snapshot_take(struct snapshot *snapshot, pid_t tid, const struct registers *registers,
		   size_t size);

// Returns how many bytes could be read.
size_t snapshot_read_remote(pid_t tid, uint64_t address, void *out, size_t size);
