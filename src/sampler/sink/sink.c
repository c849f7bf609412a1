#include "sampler/sink/sink.h"

// A thread that ran for less than this part of a stretch must have slept in it.
enum { SPARSE_RATIO = 3 };

void sink_init(struct sink *sink, enum sampler_mode mode, int64_t period)
{
	*sink = (struct sink){0};
	stack_table_init(&sink->stacks, profile_create(), mode, period);
	interval_log_init(&sink->log, sink_profile(sink), period);
}

void sink_deinit(struct sink *sink)
{
	profile_destroy(sink_profile(sink));
	stack_table_deinit(&sink->stacks);
	interval_log_deinit(&sink->log);
	vec_deinit(&sink->outcomes);
}

static void log_time(struct sink *sink, const struct thread *thread, uint32_t sample,
		     struct weight weight)
{
	struct profile *profile = sink_profile(sink);
	int64_t stretch = weight.until - weight.from;
	// The stack was seen at the end, so that is where such time most likely lies.
	if (stretch <= 0 || (thread && stretch / SPARSE_RATIO > MAX(weight.nanos, profile->period)))
		weight.from = weight.until - MAX(weight.nanos, 1);
	int64_t start = MAX(weight.from, profile->axis.from), end = MAX(weight.until, start + 1);
	profile->axis.until = MAX(profile->axis.until, end);
	interval_log_add(&sink->log, (struct interval){start, end - start, weight.nanos, sample});
}

void sink_add(struct sink *sink, const struct thread *thread, struct stack_ref stack,
	      struct weight weight)
{
	if (weight_is_nothing(weight))
		return;
	uint32_t sample = stack.sample_plus_one - 1;
	int64_t *values = profile_values(sink_profile(sink), sample);
	values[0] += weight.samples;
	values[1] += weight.nanos;
	sink->samples += weight.samples;
	while (sink->outcomes.len <= sample)
		vec_push(&sink->outcomes, UNWIND_COMPLETE);
	sink->outcomes.items[sample] = stack.outcome;
	// A bare count can share the times that its sample has already.
	if (weight.nanos || !values[1])
		log_time(sink, thread, sample, weight);
}

void sink_drain(struct sink *sink, int64_t now)
{
	struct profile *profile = sink_profile(sink);
	vec_for_each (value, &profile->values)
		*value = 0;
	profile->intervals.len = 0;
	profile->axis.from = profile->axis.until = now;
	interval_log_deinit(&sink->log);
	interval_log_init(&sink->log, profile, profile->period);
}
