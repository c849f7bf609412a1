// transform/merge/difference.h: subtracts a base from a profile, for -base and -diff_base.
#pragma once

#include "base/diag.h"
#include "model/profile.h"

struct difference_settings {
	bool marks_base; // The base's samples stay apart, so that reports can tell the sides.
	bool normalizes; // The profile is first scaled to the base's total.
};

// Destroys both, and puts the difference in `*profile`. If their types do not fit, neither is
// touched; after any other error both are NULL.
struct error *difference_take(struct profile **profile, struct profile **base,
			      struct difference_settings settings);

// A longer recording has more of everything, which looks like a slow-down.
void difference_warn_of_lengths(const struct profile *profile, const struct profile *base,
				struct diag *diag);
