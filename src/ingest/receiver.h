// ingest/receiver.h: takes pushes from any number of threads, and brings their profiles to disk.
#pragma once

#include <pthread.h>

#include "collect/delivery.h"
#include "ingest/series_table.h"

enum verdict {
	VERDICT_STORED,
	VERDICT_INVALID,
	VERDICT_TOO_LARGE,
	VERDICT_TOO_MANY_SERIES, // The push's other profiles are stored.
	VERDICT_BUSY,
};

struct receiver {
	struct delivery *delivery; // Borrowed.
	struct series_table *series_table;

	// A profile takes many times its body's memory, so pushes wait unread until there is room.
	pthread_mutex_t lock;
	pthread_cond_t has_room;
	size_t waiting_count, free_readers;
	uint64_t held_bytes; // Of the profiles that were read, and are not on disk yet.
};

void receiver_init(struct receiver *receiver, struct delivery *delivery, size_t max_series);
void receiver_deinit(struct receiver *receiver);

// `read` is the push's protocol, and `sender` the client's address. It returns once the profiles
// are on disk, or with an error that is meant for the client.
struct error *receiver_take(struct receiver *receiver, struct error *(*read)(struct push *push),
			    struct push push, struct span sender, enum verdict *verdict_out);
