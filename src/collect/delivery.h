// collect/delivery.h: a thread that takes packed profiles to the store in batches. They wait in the
// spool, so that none is lost with the process, and in memory only if the spool has no room.
#pragma once

#include "store/store.h"

struct delivery;

// The strings are borrowed.
struct delivery_settings {
	struct store_settings store;
	const char *spool_folder; // NULL or "" is the default.
	uint64_t spool_bytes;
	FILE *log;
};

// It is an error if the store is refused, but not if its server is down.
struct error *delivery_start(const struct delivery_settings *settings,
			     struct delivery **delivery_out);

// Takes the profile over, and leaves the buffer empty. It never waits for the store.
// Any thread may call it, up to delivery_destroy().
void delivery_submit(struct delivery *delivery, struct buffer *packed);

struct delivery_counts {
	uint64_t stored, spooled, dropped;
};

// Stores or spools all that was submitted, and ends the thread.
struct delivery_counts delivery_stop(struct delivery *delivery);

// Only once it is stopped.
void delivery_destroy(struct delivery *delivery);
