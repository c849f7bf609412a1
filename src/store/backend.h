// store/backend.h: what SQLite and ClickHouse each provide. They keep and sum rows; selectors are
// matched and profiles put together above them, so no label is ever part of a statement.
//
// A back end names the stacks and parts that it hands out by references of its own, other than 0.
#pragma once

#include "base/diag.h"
#include "store/batch.h"
#include "store/query.h"
#include "store/settings.h"

struct store;

// The profiles with the same labels, as far as one sample type goes.
struct series {
	uint64_t key;
	struct span type, unit, labels;
	uint64_t profile_count; // These three are of the range that was asked for.
	int64_t first, last;
};

// One profile of one series.
struct entry {
	uint64_t series;
	int64_t time, duration, total;
	uint64_t header; // A part.
	uint64_t upload; // What its samples are kept under.
	uint64_t rank;	 // Orders the entries of one time, the same in any store.
	double weight;	 // What its values count for. It is 0 in all entries of a plain sum.
};

typedef VEC(struct entry) entry_vec;

struct stored_sample {
	uint64_t series, stack, labels;
	int64_t value;
	double weighted; // The value times the weight of its entry.
};

// Each read calls one of these for each row. What they are given is valid during the call.
struct visitor {
	void *context;
	struct error *(*series)(void *context, const struct series *series);
	struct error *(*sample)(void *context, const struct stored_sample *sample);
	struct error *(*stack)(void *context, uint64_t stack, const uint64_t *frames, size_t depth);
	struct error *(*part)(void *context, uint64_t part, struct span bytes);
};

// What is wanted of a table: keys or references in rising order, and where to look for them.
struct lookup {
	const u64_vec *keys;
	struct time_range range;
};

// Profiles that are gone or damaged. All zeros is none.
struct loss {
	uint64_t count;
	int64_t first, last; // Their times.
};

static inline void loss_add(struct loss *loss, int64_t time)
{
	loss->first = loss->count ? MIN(loss->first, time) : time;
	loss->last = loss->count ? MAX(loss->last, time) : time;
	loss->count++;
}

struct backend {
	void (*destroy)(struct store *store);
	struct error *(*put)(struct store *store, const struct store_batch *batch,
			     size_t *new_count_out);
	struct error *(*prune)(struct store *store, int64_t before, uint64_t *count_out);
	// Optional: checks what reading every profile back would not.
	struct error *(*check)(struct store *store);

	// Optional: the reads between these two see one state of the store.
	struct error *(*begin_reading)(struct store *store);
	void (*end_reading)(struct store *store);

	// Optional: the profiles that were stored and not pruned, but that the reads below miss.
	struct error *(*find_missing)(struct store *store, const struct span *type,
				      struct time_range range, struct loss *loss_out);
	// Those that have a profile in the range. A NULL type means all.
	struct error *(*read_series)(struct store *store, const struct span *type,
				     struct time_range range, const struct visitor *visitor);
	struct error *(*read_entries)(struct store *store, struct span type, struct lookup series,
				      entry_vec *entries);
	// Samples may come summed or not. Unless `by_series` is set, their series may be 0.
	struct error *(*read_samples)(struct store *store, const entry_vec *entries,
				      struct lookup series, bool by_series,
				      const struct visitor *visitor);
	// These two visit what they find, once each and in rising order.
	struct error *(*read_stacks)(struct store *store, struct lookup stacks,
				     const struct visitor *visitor);
	struct error *(*read_parts)(struct store *store, struct lookup parts,
				    const struct visitor *visitor);
};

// The first member of each back end's own struct.
struct store {
	const struct backend *backend;
	char *name; // For messages.
};

// As store_closep().
void backend_closep(struct store **store);

// The error for a store of another format, or NULL.
struct error *backend_check_version(int64_t version, int newest);

// For a store that is not there, when it is not to be made.
struct error *backend_missing(void);

struct error *backend_damaged(const char *what);

// Whether it came from backend_damaged(), so that trying again is of no use.
bool backend_is_damage(const struct error *err);

// For vec_sort().
int backend_compare_keys(const void *left, const void *right, void *context);
int backend_compare_entries(const void *left, const void *right, void *context); // Oldest first.
