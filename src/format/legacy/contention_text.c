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
#include "format/text/skipped_lines.h"

struct contention {
	int64_t period, cycles_per_second, milliseconds, discarded;
};

static bool is_heading(struct span line)
{
	return span_starts_with(line, "--- contentionz ") ||
	       span_starts_with(line, "--- contention:") || span_starts_with(line, "--- mutex:");
}

// NULL for a name that is no attribute.
static int64_t *find_attribute(struct contention *contention, struct span name)
{
	if (span_is(name, "cycles/second"))
		return &contention->cycles_per_second;
	if (span_is(name, "sampling period"))
		return &contention->period;
	if (span_is(name, "ms since reset"))
		return &contention->milliseconds;
	return span_is(name, "discarded samples") ? &contention->discarded : NULL;
}

// Moves to the last attribute. A foreign line must not hide one, since they scale the samples.
static struct error *read_attributes(struct lines *lines, struct contention *contention,
				     struct diag *diag)
{
	struct skipped_lines skipped = {0};
	for (struct lines ahead = *lines; lines_next(&ahead);) {
		struct span line = span_trim(ahead.line), name, value;
		if (span_contains(line, "@ 0x") || span_starts_with(line, "---"))
			break;
		span_cut(line, "=", &name, &value);
		int64_t *attribute = find_attribute(contention, span_trim(name));
		if (attribute) {
			*lines = ahead;
			skipped_lines_stack_goes_on(&skipped);
			TRY(lines_blame(lines, value_parse(span_trim(value), attribute)));
		} else if (line.len && line.data[0] != '#') {
			skipped_lines_doubt(&skipped, line);
		}
	}
	skipped_lines_report(&skipped, diag);
	return NULL;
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
	TRY(read_attributes(&lines, &contention, diag));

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
