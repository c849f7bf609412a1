// collect/spool.h: parcels that wait on disk for the store, a file each. When the spool is full,
// the oldest make room. Any number of threads may use one.
#pragma once

#include "base/buffer.h"
#include "base/error.h"

struct spool;

// Takes over what an earlier run left in the folder, which is made when it is first needed.
struct spool *spool_create(const char *folder, uint64_t max_bytes);
void spool_destroy(struct spool *spool);

void spool_add(struct spool *spool, struct span parcel);

// Lends out the oldest parcel, or leaves the buffer empty. A damaged file is dropped. After an
// error nothing is lost, and a later call may succeed.
struct error *spool_lend(struct spool *spool, struct buffer *parcel);

// Ends all loans. The parcels are removed if they were stored, and else wait again.
void spool_settle(struct spool *spool, bool were_stored);

// How many wait.
size_t spool_count(struct spool *spool);

// How many were dropped since the last call, and if any, why the last was. The caller owns that.
size_t spool_take_losses(struct spool *spool, struct error **cause_out);
