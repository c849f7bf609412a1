// store/sqlite/checksums.h: finds damage in the list of profiles, which would else shorten an
// answer unnoticed. For each series and period of 2^42 ns (73 minutes), the table `checksums` has
// the sum of the hashes of the rows in `profiles`.
#pragma once

#include "store/sqlite/database.h"

// Defines the SQL function that the others need.
struct error *checksums_connect(struct database *database);

// These three need a transaction. The first makes version 2 of a store of version 1.
struct error *checksums_create(struct database *database);
struct error *checksums_add(struct database *database, uint64_t series, int64_t time,
			    struct span id);
// Call it before the profiles are deleted.
struct error *checksums_remove_before(struct database *database, int64_t before);

// A back end's find_missing.
struct error *checksums_verify(struct store *store, const struct span *type,
			       struct time_range range, struct loss *loss_out);
