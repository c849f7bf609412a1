// collect/delta.h: turns counters that run from a program's start into what was added since the
// last look, so that they can be summed over time.
#pragma once

#include "base/diag.h"
#include "base/error.h"
#include "model/profile.h"

// What one target last showed. All zeros is the state before the first look.
struct baseline {
	uint64_t shape;	 // Stands for the sample types; 0 before the first look.
	uint64_t layout; // Stands for where the program was loaded.
	int64_t time, period;
	u64_vec keys;	// Of the samples, in rising order.
	i64_vec values; // For each key, one per cumulative type.
};

void baseline_deinit(struct baseline *baseline);

// Appends the columns whose types are known to be counters.
void delta_find_counters(const struct profile *profile, index_vec *counters);

// Replaces the cumulative values of `profile`, and makes it the baseline. At the first look those
// types are removed, which may leave none. So they are, with a warning, when the counters cannot be
// compared with the last ones. After a restart, all that is shown is new.
//
// No profile says when its process began. A restart shows in a new build id, a new address of the
// program or its vDSO, or a counter that fell. Where addresses are not randomized and every counter
// has caught up by the next look, it goes unseen, and that one round is too small.
struct error *delta_apply(struct baseline *baseline, struct profile *profile, struct diag *diag);

// The same for the given columns, which are in rising order.
struct error *delta_apply_to(struct baseline *baseline, struct profile *profile,
			     const index_vec *counters, struct diag *diag);
