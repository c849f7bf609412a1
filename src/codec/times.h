// codec/times.h: moments and durations as people type them, in nanoseconds.
#pragma once

#include "base/buffer.h"
#include "base/clock.h"
#include "base/error.h"

// From `from` up to, but not including, `until`. Times count from 1970, or along a time axis.
struct time_range {
	int64_t from, until;
};

#define ALL_TIME ((struct time_range){INT64_MIN, INT64_MAX})

// Such as 30s, 1.5h or 1d12h. The units are ms, s, m, h, d and w.
struct error *times_parse_duration(struct span text, int64_t *nanos_out);

// RFC 3339, Unix seconds, `now`, or `now` less or plus a duration.
struct error *times_parse(struct span text, int64_t now, int64_t *time_out);

// FROM..UNTIL, where either may be left out.
struct error *times_parse_range(struct span text, int64_t now, struct time_range *range_out);

// RFC 3339 in UTC, with as many decimals as it takes to be exact.
void times_print(struct buffer *out, int64_t time);

// The number of the UTC day.
int32_t times_day(int64_t time);

// These three stop at the ends of 64 bits.
int64_t times_add(int64_t time, int64_t nanos);
int64_t times_between(int64_t from, int64_t until);
int64_t times_overlap(struct time_range a, struct time_range b);
