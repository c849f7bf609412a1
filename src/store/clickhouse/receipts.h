// store/clickhouse/receipts.h: lets each shard vouch for the profiles that the others list.
//
// A profile's rows show that samples of it are gone, but nothing would show that the rows are. So
// once they are written, every shard gets a receipt for them, and a receipt without a row is a
// loss. Receipts are samples of series 0, which is no series' key.
#pragma once

#include "store/clickhouse/client.h"

// Finds a value of the sharding key for each shard. If one lacks the receipts of some time, as when
// it is new, they are written; later ones of that time would hide the lack.
struct error *receipts_prepare(struct client *client, u64_vec *slots);

// All of the batch must be in the store.
struct error *receipts_write(struct client *client, const u64_vec *slots,
			     const struct store_batch *batch);

// Withdraws those that a node has for profiles before this time.
struct error *receipts_cancel(struct client *client, const char *node, int64_t before);

struct error *receipts_find_missing(struct store *store, const struct span *type,
				    struct time_range range, struct loss *loss_out);
