// store/store.h: profiles kept by label and time, in SQLite or ClickHouse.
//
// One thread uses a store at a time; any number of threads and processes may each open their own.
// Errors name the store. docs/store-format.md describes what is kept.
#pragma once

#include "base/diag.h"
#include "model/profile.h"
#include "store/query.h"
#include "store/settings.h"

struct store;
struct store_batch; // See store/batch.h.

// The folder of the default store, under XDG_DATA_HOME. The caller frees it.
struct error *store_default_folder(char **path_out);

// With STORE_CREATE, a server that is down is no error here, but at each use until it is back.
struct error *store_open(const struct store_settings *settings, enum store_access access,
			 struct store **store_out);

// Closing NULL does nothing.
void store_close(struct store *store);

static inline void store_closep(struct store **store)
{
	store_close(*store);
}

// Its path or URL, for messages.
const char *store_name(const struct store *store);

// Once this succeeds, all of the batch is durable. After a failure each profile is whole or
// absent. One whose id is in the store already is left out, and is not counted as new.
struct error *store_put(struct store *store, const struct store_batch *batch,
			size_t *new_count_out);

// Profiles from `until` on are left out of it. Destroying NULL does nothing.
struct error *store_pin_create(struct store *store, int64_t until, struct store_pin **pin_out);
void store_pin_destroy(struct store_pin *pin);

// Fills an empty profile from the matching ones: with their sum, or for snapshots with the average
// or the latest. It is an error if none matches.
struct error *store_read(struct store *store, const struct store_query *query,
			 struct profile *profile);

// Says what the selector matches, or with NULL all that is there.
struct error *store_describe(struct store *store, const struct selector *selector,
			     struct store_catalog *catalog);

// Totals over time, from the first matching profile to the last, without reading any sample.
// The step is a round duration that gives at most `max_buckets`, which must be 2 or more.
// If no profile matches, there are no buckets and the unit is "".
struct error *store_read_totals(struct store *store, const struct store_query *query,
				size_t max_buckets, struct store_totals *totals);

// What each group of series costs, without reading any sample.
struct error *store_read_costs(struct store *store, const struct cost_query *query,
			       struct store_costs *costs);

// Removes the profiles from before this time, and says how many there were.
struct error *store_prune(struct store *store, int64_t before, uint64_t *count_out);

// Reads every sample, stack and frame back. Each fault is a warning, and any makes it an error.
struct error *store_check(struct store *store, struct diag *diag, uint64_t *profile_count_out);
