// store/store.h: profiles kept by label and time, in SQLite or ClickHouse.
//
// One thread uses a store at a time; any number of threads and processes may each open their own.
// Errors name the store. docs/store-format.md describes what is kept.
#pragma once

#include "base/diag.h"
#include "model/profile.h"
#include "net/http_settings.h"
#include "store/selector.h"

struct store;
struct store_batch; // See store/batch.h.

enum store_access {
	STORE_READ,
	STORE_CHANGE,
	STORE_CREATE, // Like STORE_CHANGE, and the store is made if it is missing.
};

// The strings are borrowed for as long as the store is open.
struct store_settings {
	const char *location;		  // As -store gives it; NULL or "" is the default store.
	const struct http_settings *http; // Only its TLS files are used. It may be NULL.
	int64_t timeout_seconds;	  // For each request to a server; 0 or less is the default.
};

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

// Where each series ended at one moment. Queries with one pin give the same answers while the store
// grows. A time could not do that, since a profile arrives well after its own.
struct store_pin;

// Profiles from `until` on are left out of it. Destroying NULL does nothing.
struct error *store_pin_create(struct store *store, int64_t until, struct store_pin **pin_out);
void store_pin_destroy(struct store_pin *pin);

// Whether the result is one side of a diff, and whether either side names a range.
enum store_comparison { COMPARISON_NONE, COMPARISON_OF_LABELS, COMPARISON_OF_RANGES };

struct store_query {
	const struct selector *selector;
	const struct store_pin *pin; // Optional.
	enum store_comparison comparison;
	// The stored labels that stand as a word in one of these texts are put on the samples.
	text_list tag_options;
	bool wants_all_labels;
};

// Fills an empty profile from the matching ones: with their sum, or for snapshots with the average
// or the latest. It is an error if none matches.
struct error *store_read(struct store *store, const struct store_query *query,
			 struct profile *profile);

struct catalog_label {
	struct span key;
	VEC(struct span) values;
};

struct catalog_type {
	struct span name, unit;
	uint64_t profile_count;
	int64_t first, last; // The times of its oldest and its newest profile.
	VEC(struct catalog_label) labels;
};

// Every list is sorted bytewise. A NUL follows each text. All zeros is empty.
struct store_catalog {
	VEC(struct catalog_type) types;
	struct arena texts;
};

void store_catalog_deinit(struct store_catalog *catalog);

// Says what the selector matches, or with NULL all that is there.
struct error *store_describe(struct store *store, const struct selector *selector,
			     struct store_catalog *catalog);

struct time_bucket {
	int64_t total; // For snapshots, the average over the time that is covered.
	uint64_t profile_count;
};

// Bucket i holds the profiles from `from + i * step` up to the next. All zeros is empty.
struct store_totals {
	int64_t from, step;
	VEC(struct time_bucket) buckets;
	char *unit;
	bool is_average;
};

void store_totals_deinit(struct store_totals *totals);

// Totals over time, from the first matching profile to the last, without reading any sample.
// The step is a round duration that gives at most `max_buckets`, which must be 2 or more.
// If no profile matches, there are no buckets and the unit is "".
struct error *store_read_totals(struct store *store, const struct store_query *query,
				size_t max_buckets, struct store_totals *totals);

// Removes the profiles from before this time, and says how many there were.
struct error *store_prune(struct store *store, int64_t before, uint64_t *count_out);

// Reads every sample, stack and frame back. Each fault is a warning, and any makes it an error.
struct error *store_check(struct store *store, struct diag *diag, uint64_t *profile_count_out);
