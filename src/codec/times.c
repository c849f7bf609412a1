#include "codec/times.h"

#include <ctype.h>
#include <time.h>

#include "base/memory.h"

#define NANOS_PER_MINUTE (60 * NANOS_PER_SECOND)
#define NANOS_PER_HOUR (60 * NANOS_PER_MINUTE)
#define NANOS_PER_DAY (24 * NANOS_PER_HOUR)

// Wide enough that no sum or product below overflows before it is checked.
typedef __int128_t wide_nanos;

static int64_t divide_down(int64_t number, int64_t divisor)
{
	return number / divisor - (number % divisor < 0);
}

static bool fits(wide_nanos nanos)
{
	return nanos > INT64_MIN && nanos < INT64_MAX;
}

// Takes ".25" off the front, as billionths. Without a point it takes nothing.
static bool take_fraction(struct span *rest, wide_nanos *billionths)
{
	if (!span_strip_prefix(rest, "."))
		return true;
	size_t len = 0;
	for (int64_t weight = NANOS_PER_SECOND; len < rest->len && char_is_digit(rest->data[len]);)
		*billionths += (rest->data[len++] - '0') * (weight /= 10);
	*rest = span_skip(*rest, len);
	return len > 0;
}

static bool take_decimal(struct span *rest, wide_nanos *billionths_out)
{
	uint64_t whole;
	if (!span_take_u64(rest, 10, &whole))
		return false;
	*billionths_out = (wide_nanos)whole * NANOS_PER_SECOND;
	return take_fraction(rest, billionths_out);
}

// In milliseconds; 0 if there is no unit.
static int64_t take_unit(struct span *rest)
{
	static const struct {
		const char *name;
		int64_t nanos;
	} units[] = {{"ms", NANOS_PER_MILLI}, {"s", NANOS_PER_SECOND}, {"m", NANOS_PER_MINUTE},
		     {"h", NANOS_PER_HOUR},   {"d", NANOS_PER_DAY},    {"w", 7 * NANOS_PER_DAY}};
	for (size_t i = 0; i < ARRAY_LEN(units); i++)
		if (span_strip_prefix(rest, units[i].name))
			return units[i].nanos / NANOS_PER_MILLI;
	return 0;
}

static bool read_duration(struct span rest, wide_nanos *nanos_out)
{
	*nanos_out = 0;
	do {
		wide_nanos billionths;
		int64_t millis = take_decimal(&rest, &billionths) ? take_unit(&rest) : 0;
		if (millis == 0)
			return false;
		*nanos_out += billionths * millis / 1000;
	} while (rest.len && fits(*nanos_out));
	return fits(*nanos_out);
}

struct error *times_parse_duration(struct span text, int64_t *nanos_out)
{
	wide_nanos nanos;
	if (!read_duration(text, &nanos))
		return error_new("\"%.*s\" is not a duration such as 30s, 5m, 2h or 7d",
				 SPAN_ARG(text));
	*nanos_out = (int64_t)nanos;
	return NULL;
}

// Takes what the format matches off the front.
static bool take_fields(struct span *rest, const char *format, struct tm *fields)
{
	AUTO_FREE char *text = span_to_string(*rest);
	const char *end = strptime(text, format, fields);
	*rest = span_skip(*rest, end ? (size_t)(end - text) : 0);
	return end;
}

static bool read_rfc3339(struct span text, wide_nanos *time_out)
{
	AUTO_FREE char *upper = span_to_string(text);
	for (char *c = upper; *c; c++)
		*c = *c == ' ' ? 'T' : (char)toupper((uint8_t)*c);
	struct span rest = {upper, text.len};
	struct tm given = {0};
	wide_nanos fraction = 0;
	if (!take_fields(&rest, "%Y-%m-%dT%T", &given) || !take_fraction(&rest, &fraction) ||
	    !take_fields(&rest, "%z", &given) || rest.len)
		return false;
	// timegm() would turn the 30th of February into a day in March.
	struct tm real = given;
	*time_out = (wide_nanos)(timegm(&real) - given.tm_gmtoff) * NANOS_PER_SECOND + fraction;
	return real.tm_mday == given.tm_mday && labs(given.tm_gmtoff) < 24L * 3600;
}

static bool read_time(struct span text, int64_t now, wide_nanos *time_out)
{
	struct span rest = text;
	if (!span_strip_prefix(&rest, "now"))
		return (take_decimal(&rest, time_out) && !rest.len) || read_rfc3339(text, time_out);
	wide_nanos shift = 0;
	bool is_past = span_strip_prefix(&rest, "-");
	if (is_past || span_strip_prefix(&rest, "+") ? !read_duration(rest, &shift) : rest.len > 0)
		return false;
	*time_out = now + (is_past ? -shift : shift);
	return true;
}

struct error *times_parse(struct span text, int64_t now, int64_t *time_out)
{
	wide_nanos time;
	if (!read_time(text, now, &time))
		return error_new("\"%.*s\" is not a time such as 2026-01-02T15:04:05Z, 1767366245 "
				 "or now-2h",
				 SPAN_ARG(text));
	if (!fits(time))
		return error_new("the time %.*s is not between the years 1678 and 2262; a plain "
				 "number counts seconds",
				 SPAN_ARG(text));
	*time_out = (int64_t)time;
	return NULL;
}

struct error *times_parse_range(struct span text, int64_t now, struct time_range *range_out)
{
	struct span from, until;
	if (!span_cut(text, "..", &from, &until))
		return error_new("expected FROM..UNTIL; either may be left out, as in now-1h..");
	struct time_range range = ALL_TIME;
	if (span_trim(from).len)
		TRY(times_parse(span_trim(from), now, &range.from));
	if (span_trim(until).len)
		TRY(times_parse(span_trim(until), now, &range.until));
	*range_out = range;
	return range.from < range.until ? NULL : error_new("the range must end after it starts");
}

void times_print(struct buffer *out, int64_t time)
{
	time_t seconds = divide_down(time, NANOS_PER_SECOND);
	struct tm parts;
	gmtime_r(&seconds, &parts);
	char text[32];
	buffer_add(out, (struct span){text, strftime(text, sizeof(text), "%FT%T", &parts)});

	int fraction = (int)(time - (wide_nanos)seconds * NANOS_PER_SECOND), digits = 9;
	for (; fraction && fraction % 10 == 0; fraction /= 10)
		digits--;
	if (fraction)
		buffer_printf(out, ".%0*d", digits, fraction);
	buffer_add_char(out, 'Z');
}

int32_t times_day(int64_t time)
{
	return (int32_t)divide_down(time, NANOS_PER_DAY);
}

static int64_t clamp(wide_nanos nanos)
{
	return (int64_t)MAX((wide_nanos)INT64_MIN, MIN(nanos, (wide_nanos)INT64_MAX));
}

int64_t times_add(int64_t time, int64_t nanos)
{
	return clamp((wide_nanos)time + nanos);
}

int64_t times_between(int64_t from, int64_t until)
{
	return clamp((wide_nanos)until - from);
}

int64_t times_overlap(struct time_range a, struct time_range b)
{
	int64_t nanos = times_between(MAX(a.from, b.from), MIN(a.until, b.until));
	return MAX(nanos, 0);
}
