// ingest/receiver.h: takes pushes from any number of threads, and brings their profiles to disk.
#pragma once

#include <semaphore.h>
#include <stdatomic.h>

#include "collect/delivery.h"
#include "ingest/roster.h"

enum verdict {
	VERDICT_STORED,
	VERDICT_INVALID,
	VERDICT_TOO_LARGE,
	VERDICT_TOO_MANY_SERIES, // The push's other profiles are stored.
	VERDICT_BUSY,
};

struct receiver {
	struct delivery *delivery; // Borrowed.
	struct roster *roster;
	sem_t readers; // Reading takes many times a body's memory, so few do it at once.
	_Atomic size_t push_count; // Of those under way.
};

void receiver_init(struct receiver *receiver, struct delivery *delivery, size_t max_series);
void receiver_deinit(struct receiver *receiver);

// `read` is the push's protocol, and `sender` the client's address. It returns once the profiles
// are on disk, or with an error that is meant for the client.
struct error *receiver_take(struct receiver *receiver, struct error *(*read)(struct push *push),
			    struct push *push, struct span sender, enum verdict *verdict_out);
