#include "sampler/tick_clock.h"

void tick_clock_advance(struct tick_clock *clock, int64_t due)
{
	clock->previous = clock->now;
	clock->now = (struct moment){clock->now.tick + 1, clock_monotonic() - clock->origin};
	clock->lateness = MAX(clock->now.time - MAX(due, clock->previous.time), 0);
	clock->previous.time += clock->lateness;
}

void tick_clock_cut(struct tick_clock *clock, int64_t nanos)
{
	vec_push(&clock->cuts, {clock->now.time, nanos});
	clock->origin += nanos;
}
