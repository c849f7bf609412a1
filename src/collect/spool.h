// collect/spool.h: packed profiles that wait on disk for the store, a file each.
// Any number of threads may add to one, and one at a time may deliver.
#pragma once

#include "base/diag.h"
#include "collect/destination.h"
#include "collect/packed_profile.h"

struct spool;

// Takes over what an earlier run left in the folder, which is made when it is first needed.
struct spool *spool_create(const char *folder, uint64_t max_bytes);
void spool_destroy(struct spool *spool);

// When the spool is full, the oldest are dropped, but for those of spool_keep().
void spool_add(struct spool *spool, struct span packed);

// Drops nothing, and says whether the profile is in the spool now.
bool spool_add_if_room(struct spool *spool, struct span packed);

// For profiles whose sender will be told that they are safe. They are synced, and never dropped.
struct error *spool_keep(struct spool *spool, const packed_profile_vec *profiles);

struct spool_progress {
	size_t sent_count, new_count;
	bool has_more; // Another batch can follow at once.
};

// Sends the oldest profiles as one batch, and removes them once they are stored. A file that cannot
// be read, or is refused for now, stays with a warning and is tried again later. One that is
// damaged or refused for good is renamed, and counts as dropped.
struct error *spool_deliver(struct spool *spool, struct destination *destination, size_t max_count,
			    struct diag *log, struct spool_progress *progress_out);

// How many wait.
size_t spool_count(struct spool *spool);

// How many were dropped since the last call, and if any, why the last was. The caller owns that.
size_t spool_take_losses(struct spool *spool, struct error **cause_out);
