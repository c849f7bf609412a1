#include "analysis/diff/sampling.h"

#include <math.h>

#include "model/units.h"

// The column of the sample type PREFIX + SUFFIX, or NO_INDEX.
static size_t find_column(const struct profile *profile, struct span prefix, const char *suffix)
{
	for (size_t i = 0; i < profile->sample_types.len; i++) {
		struct span type = profile_text(profile, profile->sample_types.items[i].type);
		if (span_strip_suffix(&type, suffix) && span_equal(type, prefix))
			return i;
	}
	return NO_INDEX;
}

// A heap's columns come in pairs, such as inuse_objects and inuse_space.
static struct sampling heap_sampling(const struct profile *profile, size_t column)
{
	struct span prefix = profile_text(profile, profile->sample_types.items[column].type);
	if (!span_strip_suffix(&prefix, "space") && !span_strip_suffix(&prefix, "objects"))
		return (struct sampling){0};
	size_t objects = find_column(profile, prefix, "objects");
	size_t bytes = find_column(profile, prefix, "space");
	if (objects == NO_INDEX || bytes == NO_INDEX || profile->period <= 0)
		return (struct sampling){0};
	return (struct sampling){SAMPLING_HEAP, column, objects, bytes,
				 .heap_period = (double)profile->period};
}

// In JFR, `samples` counts only one kind of event, and the other kinds have counts of their own.
static size_t own_counts(const struct profile *profile, struct span shown)
{
	static const char *const pairs[][2] = {{"alloc_objects", "alloc_space"},
					       {"inuse_objects", "inuse_space"},
					       {"contentions", "delay"},
					       {"parks", "park_delay"},
					       {"native_samples", "native_samples"}};
	for (size_t i = 0; i < ARRAY_LEN(pairs); i++)
		if (span_is(shown, pairs[i][0]) || span_is(shown, pairs[i][1]))
			return find_column(profile, span_of(pairs[i][0]), "");
	return NO_INDEX;
}

struct sampling sampling_of(const struct profile *profile, size_t column)
{
	struct span sampled_by = profile_text(profile, profile->period_type.type);
	struct value_type shown = profile->sample_types.items[column];
	if (span_starts_with(sampled_by, "wall"))
		return (struct sampling){SAMPLING_WALL};
	// Formats that have only bare numbers call them samples, whatever they are.
	bool has_bare_numbers = profile->sample_types.len == 1 && !profile->period;
	if (profile->is_normalized || profile->lacks_counts || has_bare_numbers)
		return (struct sampling){0};
	if (span_is(sampled_by, "space"))
		return heap_sampling(profile, column);

	size_t counts = MIN(find_column(profile, SPAN("sample"), "s"),
			    find_column(profile, SPAN("sample"), ""));
	size_t own = own_counts(profile, profile_text(profile, shown.type));
	if (counts != NO_INDEX)
		return (struct sampling){SAMPLING_EVENTS, column, own != NO_INDEX ? own : counts,
					 .count_unit = 1};
	if (profile->period > 0 && shown.type == profile->period_type.type &&
	    shown.unit == profile->period_type.unit &&
	    units_are_convertible(profile_text(profile, shown.unit), SPAN("ns")))
		return (struct sampling){SAMPLING_EVENTS, column, column,
					 .count_unit = (double)profile->period};
	return (struct sampling){0};
}

struct draws sampling_draws(const struct sampling *sampling, const int64_t *values)
{
	if (!sampling_has_variance(sampling))
		return (struct draws){0};
	double value = (double)values[sampling->column];
	double count = (double)MAX(magnitude(values[sampling->count_column]), 1);
	if (sampling->kind == SAMPLING_EVENTS) {
		count /= sampling->count_unit;
		return (struct draws){count, value * value / count};
	}
	// An object is missed with the chance exp(-size / period), so large ones have no noise.
	// The profiler has divided what it saw by the chance of seeing it.
	double size = (double)MAX(magnitude(values[sampling->bytes_column]), 1) / count;
	double seen = sampling->heap_period > 1 ? -expm1(-size / sampling->heap_period) : 1;
	count *= seen;
	return (struct draws){count, value * value / count * (1 - seen)};
}
