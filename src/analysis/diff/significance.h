// analysis/diff/significance.h: the statistical tests behind a comparison.
#pragma once

#include "base/macros.h"

// The two-sided p-value of an exact binomial test: how likely a split at least this uneven is, if
// each of the samples falls into `second` with the given chance.
double significance_p_value(uint64_t first, uint64_t second, double chance_of_second);

// The two-sided p-value of Student's t, for at least one degree of freedom.
double significance_of_t(double t, uint64_t freedom);

// Holm's method: the largest p-value that is significant, so that the chance of even one false
// finding among all `count` tests is at most `level`. It is negative if none is. It sorts
// `p_values`.
double significance_threshold(double *p_values, size_t count, double level);
