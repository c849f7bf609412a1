// transform/values.h: changes to the values of every sample. A result beyond 64 bits is an error.
#pragma once

#include "base/error.h"
#include "model/profile.h"

// Keeps these columns of the sample types and values, in this order.
void values_select_columns(struct profile *profile, const uint32_t *columns, size_t count);

// Multiplies one column, rounding to the nearest.
struct error *values_scale_column(struct profile *profile, size_t column, double factor);

// Rounds each up or down so that their total stays, which many small values would otherwise lose.
// It returns false if one is beyond 64 bits.
bool values_round_together(const double *exact, size_t count, int64_t *rounded);

// Multiplies every value by a factor of at most 1, and rounds them together.
void values_shrink(struct profile *profile, double factor);

struct error *values_negate(struct profile *profile);

// Scales each column so that it adds up to the same as in `base`, whose types must be the same.
struct error *values_normalize(struct profile *profile, const struct profile *base);

// The error that values_normalize() gives if the types differ.
struct error *values_check_normalize(const struct profile *profile, const struct profile *base);

// The same within a diff, whose base is marked and negated.
struct error *values_normalize_sides(struct profile *diff);

// Removes the samples whose values are all 0.
void values_drop_zeros(struct profile *profile);
