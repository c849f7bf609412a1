#include "model/units.h"

#include <strings.h>

#include "codec/number.h"

enum family { MEMORY, TIME, COMPUTE, COUNT };

struct unit {
	enum family family;
	bool is_default;
	double size;
	const char *name;
	const char *spellings[3];
};

// Each family runs from its smallest unit to its largest.
static const struct unit units[] = {
	{MEMORY, true, 1, "B", {"b", "byte"}},
	{MEMORY, false, 0x1p10, "kB", {"kb", "kbyte", "kilobyte"}},
	{MEMORY, false, 0x1p20, "MB", {"mb", "mbyte", "megabyte"}},
	{MEMORY, false, 0x1p30, "GB", {"gb", "gbyte", "gigabyte"}},
	{MEMORY, false, 0x1p40, "TB", {"tb", "tbyte", "terabyte"}},
	{MEMORY, false, 0x1p50, "PB", {"pb", "pbyte", "petabyte"}},
	{TIME, false, 1, "ns", {"ns", "nanosecond"}},
	{TIME, false, 1e3, "us", {"us", "microsecond"}},
	{TIME, false, 1e6, "ms", {"ms", "millisecond"}},
	{TIME, true, 1e9, "s", {"s", "sec", "second"}},
	{TIME, false, 3600e9, "hrs", {"hr", "hour"}},
	{COMPUTE, false, 1e-9, "n*GCU", {"nanogcu"}},
	{COMPUTE, false, 1e-6, "u*GCU", {"microgcu"}},
	{COMPUTE, false, 1e-3, "m*GCU", {"milligcu"}},
	{COMPUTE, true, 1, "GCU", {"gcu"}},
	{COMPUTE, false, 1e3, "k*GCU", {"kilogcu"}},
	{COMPUTE, false, 1e6, "M*GCU", {"megagcu"}},
	{COMPUTE, false, 1e9, "G*GCU", {"gigagcu"}},
	{COMPUTE, false, 1e12, "T*GCU", {"teragcu"}},
	{COMPUTE, false, 1e15, "P*GCU", {"petagcu"}},
	{COUNT, false, 1, MICROCOUNT_UNIT, {MICROCOUNT_UNIT}},
};

// pprof: to all other units, "count" is unknown.
static const struct unit whole_count = {COUNT, true, MICROCOUNTS, ""};

static const struct unit *find_unit(struct span name)
{
	if (name.len > 2 && (name.data[name.len - 1] | 0x20) == 's')
		name.len--;
	for (size_t i = 0; i < ARRAY_LEN(units); i++)
		for (size_t j = 0; j < ARRAY_LEN(units[i].spellings); j++) {
			const char *spelling = units[i].spellings[j];
			if (spelling && strlen(spelling) == name.len &&
			    strncasecmp(spelling, name.data, name.len) == 0)
				return &units[i];
		}
	return NULL;
}

// With a size of 0 this gives the family's default.
static const struct unit *largest_unit_within(enum family family, double size)
{
	const struct unit *fallback = NULL, *largest = NULL;
	for (size_t i = 0; i < ARRAY_LEN(units); i++) {
		if (units[i].family != family)
			continue;
		fallback = units[i].is_default ? &units[i] : fallback;
		largest = size / units[i].size >= 1 ? &units[i] : largest;
	}
	return largest ? largest : fallback;
}

struct scale scale_between(struct span from, struct span to)
{
	struct scale scale = {.from = find_unit(from), .unknown_name = SPAN("")};
	if (span_is(from, MICROCOUNT_UNIT))
		return (struct scale){scale.from, &whole_count, SPAN("")};
	if (span_is(from, "count") && span_is(to, MICROCOUNT_UNIT))
		return (struct scale){&whole_count, find_unit(to), SPAN("")};
	if (span_is(to, "auto") || span_is(to, "minimum"))
		return scale;
	if (!scale.from) {
		if (!span_is(to, "count") && !span_is(to, "sample") && !span_is(to, "unit"))
			scale.unknown_name = to;
		return scale;
	}
	scale.to = find_unit(to);
	// pprof: a target that makes no sense silently gives seconds or bytes.
	if (!scale.to || scale.to->family != scale.from->family)
		scale.to = largest_unit_within(scale.from->family, 0);
	return scale;
}

struct quantity scale_apply(struct scale scale, int64_t value)
{
	if (!scale.from)
		return (struct quantity){(double)value, scale.unknown_name};
	double size = (double)magnitude(value) * scale.from->size;
	const struct unit *to = scale.to ? scale.to : largest_unit_within(scale.from->family, size);
	return (struct quantity){(value < 0 ? -size : size) / to->size, span_of(to->name)};
}

void scale_add_label(struct buffer *out, struct scale scale, int64_t value)
{
	struct quantity quantity = scale_apply(scale, value);
	// The nearest double to 0.005 lies above it, so it is the first to round up.
	if (quantity.number > -0.005 && quantity.number < 0.005) {
		buffer_add_char(out, '0');
		return;
	}
	number_add_rounded(out, quantity.number);
	buffer_add(out, quantity.unit);
}

bool units_are_convertible(struct span a, struct span b)
{
	const struct unit *first = find_unit(a), *second = find_unit(b);
	first = span_is(a, "count") ? &whole_count : first;
	second = span_is(b, "count") ? &whole_count : second;
	return span_equal(a, b) || (first && second && first->family == second->family);
}
