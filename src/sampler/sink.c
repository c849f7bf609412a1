#include "sampler/sink.h"

#include "target/access.h"

#define WARNING_SHARE 0.01

void sink_init(struct sink *sink, struct profile *profile, enum sampler_mode mode, int64_t period)
{
	*sink = (struct sink){0};
	stack_table_init(&sink->stacks, profile, mode, period);
}

void sink_deinit(struct sink *sink)
{
	stack_table_deinit(&sink->stacks);
}

void sink_add(struct sink *sink, UNUSED const struct thread *thread, struct stack_ref stack,
	      struct weight weight)
{
	int64_t *values = profile_values(sink->stacks.builder.profile, stack.sample_plus_one - 1);
	values[0] += weight.samples;
	values[1] += weight.nanos;
	sink->samples += weight.samples;
	sink->nanos_by_outcome[stack.outcome] += weight.nanos;
}

static void warn_of(unsigned outcome, double share, struct diag *diag)
{
	if (outcome == STACK_MISSED)
		diag_warn(
			diag,
			"%.1f%% of the time is under " UNSAMPLED_FRAME
			": threads or processes were too brief to be caught running; stacktop record "
			"with a higher -hz helps",
			100 * share);
	else if (outcome == STACK_SPARED)
		diag_warn(
			diag,
			"%.1f%% of the time is under " UNSAMPLED_FRAME
			": a thread that makes large blocking writes is not stopped, as that would cut them short; for its stacks, %s",
			100 * share, access_perf_remedy());
	else
		diag_warn(
			diag, "%.1f%% of the time is under " UNWIND_INCOMPLETE_FRAME ": %s",
			100 * share,
			outcome == STACK_HIDDEN
				? "a process could not be traced, as when it runs a setuid program"
				: unwind_stop_text(outcome));
}

static bool has_weight(void *context, UNUSED struct sample *sample, size_t index)
{
	const int64_t *values = profile_values(context, index);
	return values[0] || values[1];
}

void sink_finish(struct sink *sink, struct recording *recording, struct diag *diag)
{
	stack_table_finish(&sink->stacks, recording);
	profile_retain_samples(sink->stacks.builder.profile, has_weight,
			       sink->stacks.builder.profile);
	recording->samples = sink->samples;
	int64_t total = 0;
	for (unsigned outcome = 0; outcome < STACK_OUTCOME_COUNT; outcome++)
		total += sink->nanos_by_outcome[outcome];
	for (unsigned outcome = UNWIND_COMPLETE + 1; total && outcome <= STACK_MISSED; outcome++) {
		double share = (double)sink->nanos_by_outcome[outcome] / (double)total;
		recording->incomplete_share += outcome >= STACK_SPARED ? 0 : share;
		if (share >= WARNING_SHARE)
			warn_of(outcome, share, diag);
	}
}
