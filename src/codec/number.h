// codec/number.h: numbers and times, converted and printed as Go does it.
#pragma once

#include "base/buffer.h"

// Truncates. What does not fit, NaN included, gives INT64_MIN.
static inline int64_t number_truncate(double value)
{
	return value >= -0x1p63 && value < 0x1p63 ? (int64_t)value : INT64_MIN;
}

// Two decimals, unless both are 0.
void number_add_rounded(struct buffer *out, double value);

// The fewest digits that read back as the same value.
void number_add_shortest(struct buffer *out, double value);

// Such as "12.50%", "0.031%" or "100%": the size of a share, without its sign.
struct percentage {
	char text[32];
};

struct percentage number_percentage(int64_t value, int64_t total);

// Such as "1.5ms" or "1h2m3.5s".
void number_add_duration(struct buffer *out, int64_t nanos);

// Local time: "2006-01-02 15:04:05 UTC", or "2006-01-02 15:04:05.25 +0000 UTC".
void number_add_time(struct buffer *out, int64_t nanos);
void number_add_exact_time(struct buffer *out, int64_t nanos);
