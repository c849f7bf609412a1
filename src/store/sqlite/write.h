// store/sqlite/write.h: the changes to a SQLite store, each in one transaction.
#pragma once

#include "store/backend.h"

struct error *sqlite_put(struct store *store, const struct store_batch *batch,
			 size_t *new_count_out);
struct error *sqlite_prune(struct store *store, int64_t before, uint64_t *count_out);
