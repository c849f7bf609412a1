// sampler/tick_clock.h: the time of a recording, which goes by in ticks.
#pragma once

#include "base/clock.h"
#include "base/vec.h"

struct moment {
	int64_t tick;
	int64_t time; // Nanoseconds since the start.
};

// Time in which we could not sample at all.
struct clock_cut {
	int64_t at, nanos;
};

typedef VEC(struct clock_cut) clock_cut_vec;

struct tick_clock {
	int64_t period;
	// A look weighs the time between these two. If a tick is late, `previous` is moved on by as
	// much, and that time goes to the look before: what delays us is often the very work that
	// has just ended when we get a CPU.
	struct moment previous, now;
	int64_t lateness;
	int64_t origin; // The start, on the monotonic clock, moved on by the time suspended.
	clock_cut_vec cuts;
};

// Begins the tick that was due at the time `due`.
void tick_clock_advance(struct tick_clock *clock, int64_t due);

// Leaves out the last `nanos`, of which nothing is known.
void tick_clock_cut(struct tick_clock *clock, int64_t nanos);
