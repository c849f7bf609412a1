#include "codec/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"

void number_add_rounded(struct buffer *out, double value)
{
	if (fabs(value) < 0x1p62 && value == (double)(int64_t)value) {
		buffer_add_i64(out, (int64_t)value);
		return;
	}
	char text[400];
	struct span digits = {text, (size_t)snprintf(text, sizeof(text), "%.2f", value)};
	span_strip_suffix(&digits, ".00");
	buffer_add(out, span_is(digits, "-0") ? SPAN("0") : digits);
}

void number_add_shortest(struct buffer *out, double value)
{
	if (!isfinite(value)) {
		buffer_add_string(out, isnan(value) ? "NaN" : value > 0 ? "+Inf" : "-Inf");
		return;
	}
	char text[32];
	int decimals = -1;
	do
		snprintf(text, sizeof(text), "%.*e", ++decimals, value);
	while (strtod(text, NULL) != value);

	int exponent = (int)strtol(strchr(text, 'e') + 1, NULL, 10);
	if (exponent < -4 || exponent >= 6)
		buffer_add_string(out, text);
	else
		buffer_printf(out, "%.*f", MAX(decimals - exponent, 0), value);
}

struct percentage number_percentage(int64_t value, int64_t total)
{
	struct percentage result = {"100%"};
	double share = total ? fabs((double)value / (double)total) * 100 : 0;
	if (share == 0)
		strcpy(result.text, "0%");
	else if (share < 99.95 || share > 100.05)
		snprintf(result.text, sizeof(result.text), share >= 1 ? "%.2f%%" : "%.2g%%", share);
	return result;
}

// Adds the part of `value` below `unit`, a power of ten, as decimals without closing zeros.
static void add_fraction(struct buffer *out, uint64_t value, uint64_t unit)
{
	value %= unit;
	if (value)
		buffer_add_char(out, '.');
	for (unit /= 10; value; value %= unit, unit /= 10)
		buffer_add_char(out, (char)('0' + value / unit));
}

void number_add_duration(struct buffer *out, int64_t nanos)
{
	static const char *const names[] = {"ns", "µs", "ms", "s"};

	uint64_t size = magnitude(nanos), unit = 1;
	size_t name = 0;
	for (; name < ARRAY_LEN(names) - 1 && (size == 0 || size / unit >= 1000); name++)
		unit *= 1000;
	if (nanos < 0)
		buffer_add_char(out, '-');

	uint64_t whole = size / unit;
	if (unit == NANOS_PER_SECOND && whole >= 60) {
		if (whole >= 3600)
			buffer_printf(out, "%" PRIu64 "h", whole / 3600);
		buffer_printf(out, "%" PRIu64 "m", whole / 60 % 60);
		whole %= 60;
	}
	buffer_add_u64(out, whole);
	add_fraction(out, size, unit);
	buffer_add_string(out, names[name]);
}

static void add_time(struct buffer *out, int64_t nanos, bool is_exact)
{
	time_t seconds = nanos / NANOS_PER_SECOND - (nanos % NANOS_PER_SECOND < 0);
	struct tm local;
	localtime_r(&seconds, &local);
	char text[64];
	buffer_add(out, (struct span){text, strftime(text, sizeof(text), "%F %T", &local)});
	if (is_exact)
		add_fraction(out, (uint64_t)(nanos % NANOS_PER_SECOND + NANOS_PER_SECOND),
			     NANOS_PER_SECOND);
	size_t len = strftime(text, sizeof(text), is_exact ? " %z %Z" : " %Z", &local);
	buffer_add(out, (struct span){text, len});
}

void number_add_time(struct buffer *out, int64_t nanos)
{
	add_time(out, nanos, false);
}

void number_add_exact_time(struct buffer *out, int64_t nanos)
{
	add_time(out, nanos, true);
}
