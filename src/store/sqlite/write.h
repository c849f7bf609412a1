// store/sqlite/write.h: adds a batch to a SQLite store, in one transaction.
#pragma once

#include "store/backend.h"

struct error *sqlite_put(struct store *store, const struct store_batch *batch,
			 size_t *new_count_out);
