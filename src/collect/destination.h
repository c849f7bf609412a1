// collect/destination.h: where collected profiles go, in batches: a store, or a server that takes
// pushes. One thread uses it at a time.
#pragma once

#include "collect/pusher.h"
#include "store/batch.h"

// The strings are borrowed; NULL or "" means unset.
struct destination_settings {
	struct store_settings store;
	const char *push_token;
	const char *spool_folder;
	uint64_t spool_bytes;
};

struct destination;

// It is an error if the store is refused, but not if its server is down.
struct error *destination_open(const struct destination_settings *settings,
			       struct destination **destination_out);

// Closing NULL does nothing.
void destination_close(struct destination *destination);

static inline void destination_closep(struct destination **destination)
{
	destination_close(*destination);
}

const char *destination_name(const struct destination *destination);

// Each destination has a folder of its own, so that a profile never reaches another. The caller
// frees it.
struct error *destination_spool_folder(const struct destination *destination, char **folder_out);

// These are about the batch that will be sent next. The error is that of damaged bytes.
struct error *destination_add(struct destination *destination, struct span packed);
bool destination_is_empty(const struct destination *destination);
bool destination_is_full(const struct destination *destination);
void destination_clear(struct destination *destination);

struct sending {
	size_t new_count; // A server does not tell which it had already, so there all are new.
	enum refusal refusal;
};

// Empties the batch. Once this succeeds, all of it is durable.
struct error *destination_send(struct destination *destination, struct sending *sending_out);

// Stores a batch of the caller's. The destination must be a store.
struct error *destination_put(struct destination *destination, const struct store_batch *batch,
			      size_t *new_count_out);
