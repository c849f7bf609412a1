#include "sampler/sink/excerpt.h"

#include "model/copier.h"
#include "target/access.h"

#define WARNING_SHARE 0.01
#define TOLERATED_DRIFT (100 * NANOS_PER_MILLI)

static void list_warnings(const struct recorder *recorder, string_vec *warnings)
{
	const struct sampler_settings *settings = recorder->settings;
	const struct process_table *table = &recorder->table;
	if (table->refused_count)
		vec_push(
			warnings,
			memory_printf(
				table->refused_count == 1
					? "left out %zu process that may not be read: %s"
					: "left out %zu processes that may not be read, such as %s",
				table->refused_count, table->refusal));
	else if (settings->filter && !recorder->processes.processes_met)
		vec_push(warnings, memory_string("no process matches"));
	if (recorder->left_out.has_children)
		vec_push(warnings, memory_string("child processes are left out; add -children"));
	if (settings->follows_children && !settings->filter && !task_can_read_children())
		vec_push(warnings,
			 memory_string(
				 "child processes are left out: this kernel does not list them "
				 "(CONFIG_PROC_CHILDREN)"));
	vec_for_each (refusal, &recorder->processes.refusals)
		vec_push(warnings, memory_string(*refusal));
}

void excerpt_take(struct excerpt *excerpt, struct recorder *recorder, int64_t last)
{
	struct sink *sink = &recorder->sink;
	int64_t kept = recorder->settings->last;
	*excerpt = (struct excerpt){
		.profile = profile_clone(sink_profile(sink)),
		.last = last && kept ? MIN(last, kept) : MAX(last, kept),
		.recording = {.processes = recorder->processes.processes_met,
			      .threads = recorder->processes.threads_met,
			      .has_stopped_threads = recorder->capture.has_stopped_threads,
			      .has_reaped = recorder->capture.has_reaped_child,
			      .exit_status = recorder->capture.child_status},
	};
	struct time_axis *axis = &excerpt->profile->axis;
	axis->until = MAX(axis->until, recorder->clock.now.time);
	vec_append(&excerpt->outcomes, sink->outcomes.items, sink->outcomes.len);
	vec_append(&excerpt->cuts, recorder->clock.cuts.items, recorder->clock.cuts.len);
	vec_for_each (process, &recorder->processes.items) {
		struct code_map *code = &(*process)->reader.code;
		if (code->regions.items[GENERATED_REGION].mapping != NO_INDEX)
			code_map_find_jit_map(code, live_target((*process)->pid));
		stack_table_close_map(&sink->stacks, code);
		vec_push(&excerpt->recording.living,
			 {(*process)->name, (*process)->unit, (*process)->container});
	}
	stack_table_describe_mappings(&sink->stacks, excerpt->profile, &excerpt->recording);
	list_warnings(recorder, &excerpt->warnings);
}

void excerpt_drain(const struct excerpt *excerpt, struct recorder *recorder)
{
	sink_drain(&recorder->sink, excerpt->profile->axis.until);
	string_vec_deinit(&recorder->processes.refusals);
	recorder->table.refused_count = 0;
	vec_for_each (entry, &recorder->table.items)
		recorder->table.refused_count += entry->choice == CHOICE_REFUSED;

	// Over weeks the time of day can be set, and the machine be suspended.
	struct time_axis *axis = &sink_profile(&recorder->sink)->axis;
	int64_t origin = clock_wall() - (clock_monotonic() - recorder->clock.origin);
	if (llabs(origin - axis->origin) > TOLERATED_DRIFT)
		axis->origin = origin;
	recorder->clock.cuts.len = 0;
}

// Moves what came after the cut on by its length, so that times of day are right.
static void reopen_cut(struct profile *profile, struct clock_cut cut)
{
	for (size_t i = 0, count = profile->intervals.len; i < count; i++) {
		struct interval *interval = &profile->intervals.items[i], rest = *interval;
		int64_t before = interval_weight_before(interval, cut.at);
		if (before == interval->weight && interval_end(interval) <= cut.at)
			continue;
		if (interval->start >= cut.at || before == 0 || before == interval->weight) {
			interval->start += cut.nanos;
			continue;
		}
		interval->duration = cut.at - interval->start;
		interval->weight = before;
		vec_push(&profile->intervals,
			 {cut.at + cut.nanos, rest.duration - interval->duration,
			  rest.weight - before, rest.sample});
	}
	profile->axis.from += profile->axis.from > cut.at ? cut.nanos : 0;
	profile->axis.until += profile->axis.until > cut.at ? cut.nanos : 0;
}

static void settle_times(struct excerpt *excerpt)
{
	struct profile *profile = excerpt->profile;
	struct time_axis *axis = &profile->axis;
	if (excerpt->last && axis->until - excerpt->last > axis->from) {
		axis->from = axis->until - excerpt->last;
		times_cut(profile, (struct time_range){axis->from, INT64_MAX}, NULL);
	}
	profile->duration_nanos = axis->until - axis->from;
	while (excerpt->cuts.len)
		reopen_cut(profile, excerpt->cuts.items[--excerpt->cuts.len]);
	times_shift(profile, -axis->from);
	profile->time_nanos = axis->origin;
	if (axis->until > profile->duration_nanos)
		vec_push(&excerpt->warnings,
			 memory_printf(
				 "the recording leaves out %.1f s in which stacktop was suspended",
				 (double)(axis->until - profile->duration_nanos) /
					 NANOS_PER_SECOND));
}

static void warn_of(unsigned outcome, double share, struct diag *diag)
{
	if (outcome == STACK_MISSED)
		diag_warn(
			diag,
			"%.1f%% of the time is under " UNSAMPLED_FRAME
			": threads or processes were too brief to be caught running; a higher -hz helps",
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

static void count_outcomes(struct excerpt *excerpt, struct diag *diag)
{
	int64_t nanos[STACK_OUTCOME_COUNT] = {0}, total = 0;
	for (size_t i = 0; i < excerpt->outcomes.len; i++) {
		const int64_t *values = profile_values(excerpt->profile, i);
		excerpt->recording.samples += values[0];
		nanos[excerpt->outcomes.items[i]] += values[1];
		total += values[1];
	}
	for (unsigned outcome = UNWIND_COMPLETE + 1; total && outcome <= STACK_MISSED; outcome++) {
		double share = (double)nanos[outcome] / (double)total;
		excerpt->recording.incomplete_share += outcome >= STACK_SPARED ? 0 : share;
		if (share >= WARNING_SHARE)
			warn_of(outcome, share, diag);
	}
}

void excerpt_finish(struct excerpt *excerpt, struct profile *profile, struct diag *diag,
		    struct recording *recording)
{
	settle_times(excerpt);
	CLEANUP(copier_deinit) struct copier copier;
	copier_init(&copier, excerpt->profile, profile);
	copier_add_weighty(&copier);
	vec_for_each (warning, &excerpt->warnings) {
		diag_warn(diag, "%s", *warning);
		AUTO_FREE char *comment = memory_printf("Warning: %s", *warning);
		vec_push(&profile->comments, profile_intern(profile, span_of(comment)));
	}
	vec_for_each (labels, &excerpt->recording.living)
		*labels = (struct process_labels){copier_string(&copier, labels->process),
						  copier_string(&copier, labels->unit),
						  copier_string(&copier, labels->container)};
	count_outcomes(excerpt, diag);
	*recording = excerpt->recording;

	profile_destroy(excerpt->profile);
	vec_deinit(&excerpt->outcomes);
	vec_deinit(&excerpt->cuts);
	string_vec_deinit(&excerpt->warnings);
	*excerpt = (struct excerpt){0};
}
