// analysis/diff/sample_weight.h: what one sample is worth in a profile that does not say, as in
// folded stacks. Their numbers may be counts, but also nanoseconds, cycles or bytes.
#pragma once

#include "model/labels.h"

enum side { BEFORE, AFTER, SIDES };

static inline enum side side_of(uint8_t mark)
{
	return mark & MARK_BASE ? BEFORE : AFTER;
}

// For each side of a diff: 1 for plain counts, or else the period that they were multiplied by.
// Both are 0 if the numbers are no counts, and no period shows in them.
void sample_weight_infer(const struct profile *profile, size_t column, double weights_out[SIDES]);
