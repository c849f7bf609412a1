// store/selection.h: the series and profiles that a selector matches, short of their samples.
#pragma once

#include "store/backend.h"

struct chosen_series {
	struct series series;
	store_labels labels;
	int64_t factor; // Takes its values to the selection's unit.
};

// All zeros is empty.
struct selection {
	VEC(struct chosen_series) series; // By type, then labels.
	struct arena texts;

	// These come with the entries.
	u64_vec keys;		  // Of the series, in rising order.
	struct number_map places; // From the key of a series to its index.
	entry_vec entries;	  // Oldest first.
	struct span unit;	  // The finest among the series.
	struct time_range searched;
};

void selection_deinit(struct selection *selection);

// A NULL selector matches all.
struct error *selection_find_series(struct selection *selection, struct store *store,
				    const struct selector *selector);

// Of every type.
struct error *selection_find_all_series(struct selection *selection, struct store *store,
					struct time_range range);

// Finds the profiles of the series, which are of one type, and settles the unit.
struct error *selection_find_entries(struct selection *selection, struct store *store,
				     struct time_range range);

// The profiles around a range tell which series were live in it, and how often they are collected.
enum reach { REACH_RANGE, REACH_AROUND_RANGE, REACH_NEWEST };

// Both of the above, as far as the query's pin allows.
struct error *selection_find(struct selection *selection, struct store *store,
			     const struct store_query *query, enum reach reach);

// It is an error if the entries are of kinds that should not be added up.
struct error *selection_check_kinds(const struct selection *selection,
				    const struct selector *selector);

// NULL for a key that was not chosen.
const struct chosen_series *selection_series(const struct selection *selection, uint64_t key);

// The error for a sum beyond 64 bits.
struct error *selection_overflow(const struct selection *selection);
