// collect/delivery.h: a thread that takes packed profiles to their destination in batches.
//
// Collected ones wait in the spool, so that none is lost with the process, and in memory only if
// the spool has no room. Pushed ones wait in memory, and their senders with them: all that come
// during one commit share the next.
#pragma once

#include <stdio.h>

#include "collect/destination.h"
#include "collect/packed_profile.h"

struct delivery;

// It is an error if the store is refused, but not if its server is down.
struct error *delivery_start(const struct destination_settings *settings, FILE *log,
			     struct delivery **delivery_out);

// Takes the profile over, and leaves the buffer empty. It never waits for the store.
// Any thread may call it, up to delivery_destroy().
void delivery_submit(struct delivery *delivery, struct buffer *packed);

// It has passed batch_check().
struct labelled_profile {
	struct profile *profile;
	store_labels labels;
};

typedef VEC(struct labelled_profile) labelled_profile_vec;

// For a store. Returns once the profiles are on disk: in the store, or in the spool if the store
// fails or is slow. After an error the caller should try again. Any thread may call it, up to
// delivery_stop().
struct error *delivery_commit(struct delivery *delivery, const labelled_profile_vec *profiles);

struct delivery_counts {
	uint64_t stored, spooled, dropped;
	bool is_store_up;
	bool is_spool_full; // The last profile that had to be kept there could not be.
};

// Any thread may call it.
struct delivery_counts delivery_counts(struct delivery *delivery);

// Stores or spools all that was submitted, and ends the thread.
void delivery_stop(struct delivery *delivery);

// Only once it is stopped.
void delivery_destroy(struct delivery *delivery);
