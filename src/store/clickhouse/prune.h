// store/clickhouse/prune.h: removes old profiles, and then the days that only they needed.
#pragma once

#include "store/backend.h"

struct error *clickhouse_prune(struct store *store, int64_t before, uint64_t *count_out);
