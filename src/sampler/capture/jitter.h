// sampler/capture/jitter.h: random delays, so that periodic work cannot fall into step with
// samples.
#pragma once

#include "base/hash.h"

// From 0 up to but not including `limit`. Any value will do to start `state` with.
static inline int64_t jitter(uint64_t *state, int64_t limit)
{
	return (int64_t)(hash_mix(0, (*state)++) % (uint64_t)limit);
}
