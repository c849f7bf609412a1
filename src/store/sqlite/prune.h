// store/sqlite/prune.h: removes old profiles in steps, which get smaller when the disk is full.
#pragma once

#include "store/backend.h"

struct error *sqlite_prune(struct store *store, int64_t before, uint64_t *count_out);
