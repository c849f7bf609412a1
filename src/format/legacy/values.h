// format/legacy/values.h: the numbers of legacy formats. One that overflows 64 bits is an error.
#pragma once

#include "base/error.h"
#include "base/span.h"

// The whole text must be a decimal number.
struct error *value_parse(struct span text, int64_t *value_out);

struct error *value_multiply(int64_t *value, int64_t factor);

// Rounds toward zero.
struct error *value_from_double(double real, int64_t *value_out);

// Turns sampled allocations into an estimate of all. `rate` is the mean distance of samples in
// bytes; up to 1, nothing was left out.
struct error *value_unsample_heap(int64_t *objects, int64_t *bytes, int64_t rate);
