// store/check.h: whether a store still has all that it took, and what to do if it has not.
#pragma once

#include "store/backend.h"

// Fails if profiles of the selector's type and range are gone. A NULL selector means all.
struct error *check_listing(struct store *store, const struct selector *selector);

// As store_check().
struct error *check_everything(struct store *store, struct diag *diag, uint64_t *profile_count_out);
