// collect/spool.h: packed profiles that wait on disk for the store, a file each.
// Any number of threads may use one.
#pragma once

#include "base/diag.h"
#include "store/batch.h"

struct spool;

// Takes over what an earlier run left in the folder, which is made when it is first needed.
struct spool *spool_create(const char *folder, uint64_t max_bytes);
void spool_destroy(struct spool *spool);

// When the spool is full, the oldest are dropped.
void spool_add(struct spool *spool, struct span packed);

// Drops nothing, and says whether the profile is in the spool now.
bool spool_add_if_room(struct spool *spool, struct span packed);

// Adds the oldest profile to the batch, and says whether there was one. A file that cannot be read
// stays, with a warning, and is tried again later. A damaged one is renamed, and counts as dropped.
bool spool_lend(struct spool *spool, struct store_batch *batch, struct diag *log);

// Ends all loans. The profiles are removed if they were stored, and else wait again.
void spool_settle(struct spool *spool, bool were_stored);

// How many wait.
size_t spool_count(struct spool *spool);

// How many were dropped since the last call, and if any, why the last was. The caller owns that.
size_t spool_take_losses(struct spool *spool, struct error **cause_out);
