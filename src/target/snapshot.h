// target/snapshot.h: the registers and stack of a thread at one moment, and behind them
// the live memory of its process. One is used over and over.
#pragma once

#include "target/kernel_stack.h"
#include "unwind/unwind.h"

enum { SNAPSHOT_MAX_COPY = 512 << 10, SNAPSHOT_PAGE_SIZE = 4096, SNAPSHOT_PAGES = 16 };

struct snapshot {
	struct target target; // Seen through the thread.
	int64_t taken_at;     // On the monotonic clock.
	struct registers registers;
	struct unwind_memory memory;
	struct kernel_stack kernel;
	bool has_read_live;
	bool has_outgrown_copy; // Live memory was read soon after the end of the copy.

	uint64_t page_addresses[SNAPSHOT_PAGES];
	char pages[SNAPSHOT_PAGES][SNAPSHOT_PAGE_SIZE];
	char copy[SNAPSHOT_MAX_COPY];
};

// For one from NEW(). Destroying NULL does nothing.
void snapshot_destroy(struct snapshot *snapshot);

// For a stack that the caller has already put into `copy`.
void snapshot_init(struct snapshot *snapshot, struct target target,
		   const struct registers *registers, size_t copied);

// Copies up to `size` bytes of stack from the thread.
void snapshot_take(struct snapshot *snapshot, struct target target,
		   const struct registers *registers, size_t size);
