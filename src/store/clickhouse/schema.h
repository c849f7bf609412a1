// store/clickhouse/schema.h: makes and prunes the tables.
// A cluster needs no ZooKeeper, since each of its nodes is told on its own.
#pragma once

#include "store/clickhouse/client.h"

// Sees that the store is there and of our format, and makes it if the client's access allows.
struct error *schema_prepare(struct store *store);

struct error *schema_prune(struct store *store, int64_t before, uint64_t *count_out);
