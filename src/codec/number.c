#include "codec/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"

// The digits that printf would choose, at a tenth of its cost. The product must be below 2^52.
static uint64_t round_product(double value, double factor)
{
	double product = value * factor, nearest = rint(product);
	double error = fabs(product - nearest) == 0.5 ? fma(value, factor, -product) : 0;
	return (uint64_t)(error > 0 ? ceil(product) : error < 0 ? floor(product) : nearest);
}

// Writes `digits` with a point before the last `decimals` of them, and returns the length.
static size_t write_fixed(char *text, uint64_t digits, size_t decimals)
{
	size_t count = MAX(decimal_digit_count(digits), decimals + 1);
	char *at = text + count + (decimals > 0);
	for (size_t i = 0; i < count; i++, digits /= 10) {
		if (i && i == decimals)
			*--at = '.';
		*--at = (char)('0' + digits % 10);
	}
	return count + (decimals > 0);
}

// As "%.2f".
static size_t write_two_decimals(char *text, size_t size, double value)
{
	if (!(fabs(value) < 0x1p44))
		return (size_t)snprintf(text, size, "%.2f", value);
	size_t sign = value < 0;
	text[0] = '-';
	return sign + write_fixed(text + sign, round_product(fabs(value), 100), 2);
}

// As "%.2g", for a value between 0 and 1.
static size_t write_two_digits(char *text, size_t size, double value)
{
	if (value < 1e-4)
		return (size_t)snprintf(text, size, "%.2g", value);
	size_t decimals = 2;
	double factor = 100;
	for (; value * factor < 10; decimals++)
		factor *= 10;
	uint64_t digits = round_product(value, factor);
	for (; digits % 10 == 0; decimals--)
		digits /= 10;
	return write_fixed(text, digits, decimals);
}

void number_add_rounded(struct buffer *out, double value)
{
	if (fabs(value) < 0x1p62 && value == (double)(int64_t)value) {
		buffer_add_i64(out, (int64_t)value);
		return;
	}
	char text[400];
	struct span digits = {text, write_two_decimals(text, sizeof(text), value)};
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
	double share = total ? fabs((double)value / (double)total) * 100 : 0;
	if (share == 0)
		return (struct percentage){"0%"};
	if (share >= 99.95 && share <= 100.05)
		return (struct percentage){"100%"};
	struct percentage result = {0};
	size_t len = share >= 1 ? write_two_decimals(result.text, sizeof(result.text), share)
				: write_two_digits(result.text, sizeof(result.text), share);
	result.text[len] = '%';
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
