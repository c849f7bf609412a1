// store/query.h: what a store can be asked, and its answers.
#pragma once

#include "store/selector.h"

// Where each series ended at one moment. Queries with one pin give the same answers while the store
// grows. A time could not do that, since a profile arrives well after its own.
struct store_pin;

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

enum { COST_BUCKETS = 30 };

struct cost_query {
	struct span type;
	struct time_range range; // It is closed.
	text_list keys; // A series joins the group of the first of these labels that it has.
};

// A level is an average over the time in which the group was live: of the total for snapshots, and
// else of the total per second. It is NAN where the group was not live.
struct group_cost {
	struct store_label label;   // Empty for the series that have none of the keys.
	struct span kind;	    // Their KIND_LABEL: different kinds do not add up.
	double level, level_before; // In the range, and in as long a time before it.
	double live_seconds;	    // In the range.
	size_t series_count;	    // Likewise.
	double levels[COST_BUCKETS];
};

// The costliest come first, by level times live time. All zeros is empty.
struct store_costs {
	VEC(struct group_cost) groups;
	VEC(struct span) types; // All that the store has in the two periods.
	struct span unit;	// The one of most series. Those that cannot take it are left out.
	size_t left_out_count;
	struct arena texts;
};

void store_costs_deinit(struct store_costs *costs);
