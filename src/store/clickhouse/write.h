// store/clickhouse/write.h: stores a batch without transactions.
//
// Parts, stacks and samples go first, the samples under a number that is new for each attempt. The
// profiles' own rows follow, and only samples that such a row names are ever read.
#pragma once

#include "store/backend.h"

struct error *clickhouse_put(struct store *store, const struct store_batch *batch,
			     size_t *new_count_out);
