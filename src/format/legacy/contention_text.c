// Time spent waiting for locks, from C++ servers and from Go's block and mutex profiles with
// debug=1:
//
//	--- mutex:
//	cycles/second=2400000000
//	sampling period=5
//	CYCLES COUNT @ 0x47d1a5 0x4a0c31
#include "format/legacy/drop_lists.h"
#include "format/legacy/legacy.h"
#include "format/legacy/sample_lines.h"
#include "format/legacy/values.h"

struct contention {
	int64_t period, cycles_per_second, milliseconds;
};

static bool is_heading(struct span line)
{
	return span_starts_with(line, "--- contentionz ") ||
	       span_starts_with(line, "--- contention:") || span_starts_with(line, "--- mutex:");
}

static struct error *set_attribute(struct contention *contention, struct span name,
				   struct span value)
{
	if (span_is(name, "cycles/second"))
		return value_parse(value, &contention->cycles_per_second);
	if (span_is(name, "sampling period"))
		return value_parse(value, &contention->period);
	if (span_is(name, "ms since reset"))
		return value_parse(value, &contention->milliseconds);
	return span_is(name, "discarded samples") ? NULL : error_new("unknown attribute");
}

static struct error *parse_sample(void *context, struct span numbers,
				  struct sample_numbers *sample_out)
{
	const struct contention *contention = context;
	int64_t *count = &sample_out->values[0], *delay = &sample_out->values[1];
	TRY(sample_lines_parse_pair(numbers, delay, count));
	if (contention->period <= 0)
		return NULL;
	// pprof: without a clock rate the delay stays in cycles, and is not scaled either.
	if (contention->cycles_per_second > 0) {
		double cycles = (double)*delay * (double)contention->period;
		TRY(value_from_double(cycles / ((double)contention->cycles_per_second / 1e9),
				      delay));
	}
	return value_multiply(count, contention->period);
}

static struct error *read_contention_text(struct span input, struct profile *profile,
					  struct diag *diag)
{
	struct lines lines = {input};
	lines_seek(&lines, is_heading);
	struct contention contention = {.period = 1};
	for (struct span name, value; sample_lines_take_attribute(&lines, &name, &value);)
		TRY(lines_blame(&lines, set_attribute(&contention, name, value)));

	profile->duration_nanos = contention.milliseconds;
	TRY(error_wrap(value_multiply(&profile->duration_nanos, 1000000), "ms since reset"));
	profile->period = contention.period;
	profile->period_type = profile_value_type(profile, "contentions", "count");
	profile_add_sample_type(profile, "contentions", "count");
	profile_add_sample_type(profile, "delay", "nanoseconds");
	drop_list_apply(profile, DROP_UNLOCKING);
	struct sample_format format = {is_heading, parse_sample, .context = &contention};
	return sample_lines_read(&lines, &format, profile, diag);
}

const struct reader contention_text_reader = {
	.name = "a contention profile",
	.read = read_contention_text,
	.heading = {{"--- contention", "--- mutex:"}, is_heading},
};
