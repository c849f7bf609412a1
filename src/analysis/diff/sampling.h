// analysis/diff/sampling.h: how a profile was sampled, and so how far chance can move its values.
#pragma once

#include "model/profile.h"

enum sampling_kind {
	SAMPLING_UNKNOWN,
	SAMPLING_EVENTS, // Independent samples, as of CPU time.
	SAMPLING_HEAP,	 // An object is picked with a chance that grows with its size.
	SAMPLING_WALL,	 // Not independent: one wait gives the same stack many times over.
};

struct sampling {
	enum sampling_kind kind;
	size_t column;	     // The one that is compared.
	size_t count_column; // Of samples, or of objects.
	size_t bytes_column;
	double count_unit; // What one sample adds to the count column.
	double heap_period;
};

struct sampling sampling_of(const struct profile *profile, size_t column);

static inline bool sampling_has_variance(const struct sampling *sampling)
{
	return sampling->kind == SAMPLING_EVENTS || sampling->kind == SAMPLING_HEAP;
}

// What the profiler did to get one value.
struct draws {
	double count;	 // The samples that it took.
	double variance; // Of the value, if the same work were sampled again.
};

// Zeros if the sampling has no variance.
struct draws sampling_draws(const struct sampling *sampling, const int64_t *values);
