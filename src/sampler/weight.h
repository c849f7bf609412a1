// sampler/weight.h: an amount of one thread's time, and when it was spent.
#pragma once

#include "sampler/tick_clock.h"

// All zeros is nothing.
struct weight {
	int64_t samples, nanos;
	// In nanoseconds since the start. CPU time, and wall time that was gathered from several
	// looks, lie somewhere within this stretch and need not fill it.
	int64_t from, until;
};

static inline struct weight weight_between(struct moment from, struct moment until)
{
	return (struct weight){until.tick - from.tick, until.time - from.time, from.time,
			       until.time};
}

static inline bool weight_is_nothing(struct weight weight)
{
	return !weight.samples && !weight.nanos;
}

static inline void weight_add(struct weight *sum, struct weight more)
{
	if (weight_is_nothing(*sum))
		*sum = more;
	else if (!weight_is_nothing(more))
		*sum = (struct weight){sum->samples + more.samples, sum->nanos + more.nanos,
				       MIN(sum->from, more.from), MAX(sum->until, more.until)};
}

static inline struct weight weight_take(struct weight *weight)
{
	struct weight taken = *weight;
	*weight = (struct weight){0};
	return taken;
}

// Pays as much of `nanos` as it can out of `credit`, and returns the rest.
static inline int64_t weight_settle(int64_t nanos, int64_t *credit)
{
	int64_t paid = MIN(nanos, *credit);
	*credit -= paid;
	return nanos - paid;
}

// Takes the last `nanos` off it, with a sample for each whole `period` of them.
static inline struct weight weight_take_end(struct weight *weight, int64_t nanos, int64_t period)
{
	nanos = MIN(nanos, weight->nanos);
	struct weight end = {MIN(nanos / period, weight->samples), nanos, weight->until - nanos,
			     weight->until};
	*weight = (struct weight){weight->samples - end.samples, weight->nanos - nanos,
				  weight->from, end.from};
	return end;
}
