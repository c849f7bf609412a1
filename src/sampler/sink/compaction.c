#include "sampler/sink/compaction.h"

#include "model/copier.h"
#include "sampler/waits.h"

enum { LEAST_SIZE = 1024 }; // Less is not worth the work.

// A JIT makes new code for as long as it runs.
enum { MOST_SCRIPT_FRAMES = 1 << 15 };

static void keep_string(struct copier *copier, str_id *id)
{
	*id = copier_string(copier, *id);
}

static void keep_stack(struct copier *copier, struct stack_ref *stack)
{
	if (stack->sample_plus_one)
		stack->sample_plus_one = copier_sample(copier, stack->sample_plus_one - 1) + 1;
}

static void keep_thread(struct copier *copier, struct thread *thread)
{
	struct time_account *account = &thread->account;
	keep_string(copier, &thread->id.name);
	keep_string(copier, &thread->id.runtime_name);
	keep_string(copier, &thread->waiting.lock);
	keep_stack(copier, &thread->waiting.labelled);
	keep_stack(copier, &account->blocked);
	keep_stack(copier, &account->running);
	keep_stack(copier, &account->set_aside);
	keep_stack(copier, &account->unstopped);
	keep_stack(copier, &account->outside_calls);
	vec_for_each (sleep, &account->sleeps)
		keep_stack(copier, &sleep->stack);
}

// A runtime names each of its frames only once.
static void keep_script_frames(struct copier *copier, struct number_map *locations)
{
	for (size_t i = 0; locations->slots && i <= locations->mask; i++) {
		uint32_t *plus_one = &locations->slots[i].value_plus_one;
		if (*plus_one)
			*plus_one = copier_location(copier, *plus_one - 1) + 1;
	}
}

static void keep_process(struct copier *copier, struct process *process)
{
	keep_string(copier, &process->name);
	keep_string(copier, &process->unit);
	keep_string(copier, &process->container);
	keep_string(copier, &process->command.label);
	vec_for_each (thread, &process->threads)
		keep_thread(copier, *thread);
	vec_for_each (slot, &process->goroutines.slots)
		keep_stack(copier, &slot->stack);
	for (uint32_t row = 0; row < ARRAY_LEN(process->reader.runtimes); row++) {
		struct number_map *locations = &process->reader.runtimes[row].locations;
		if (locations->count > MOST_SCRIPT_FRAMES)
			stack_reader_forget_runtime(&process->reader, row);
		keep_script_frames(copier, locations);
	}
	vec_for_each (region, &process->reader.code.regions)
		if (region->mapping != NO_INDEX)
			region->mapping = copier_mapping(copier, region->mapping);
}

static void evict_files(struct recorder *recorder)
{
	int64_t now = clock_monotonic();
	vec_for_each (file, &recorder->sink.stacks.mapping_files)
		if (*file)
			(*file)->used_at = now;
	vec_for_each (process, &recorder->processes.items)
		stack_reader_mark_files(&(*process)->reader, now);
	if (code_files_evict(&recorder->processes.files, now) && recorder->waits.finder)
		wait_finder_forget_files(recorder->waits.finder);
}

static void renumber_outcomes(struct sink *sink, const struct copier *copier)
{
	outcome_vec outcomes = {0};
	while (outcomes.len < copier->to.profile->samples.len)
		vec_push(&outcomes, UNWIND_COMPLETE);
	for (size_t i = 0; i < sink->outcomes.len; i++)
		if (copier->samples[i] != NO_INDEX)
			outcomes.items[copier->samples[i]] = sink->outcomes.items[i];
	vec_deinit(&sink->outcomes);
	sink->outcomes = outcomes;
}

static size_t size_of(const struct profile *profile)
{
	return profile->samples.len + profile->intervals.len + strtab_count(profile->strings);
}

void compaction_now(struct recorder *recorder)
{
	waits_reset(recorder);
	struct sink *sink = &recorder->sink;
	CLEANUP(profile_destroyp) struct profile *old = sink_profile(sink);
	CLEANUP(copier_deinit) struct copier copier;
	copier_init_sparse(&copier, old, profile_create());
	if (old->mappings.len)
		copier_mapping(&copier, 0); // It names the program.
	copier_add_weighty(&copier);
	vec_for_each (process, &recorder->processes.items)
		keep_process(&copier, *process);
	renumber_outcomes(sink, &copier);

	builder_deinit(&sink->stacks.builder);
	sink->stacks.builder = copier.to;
	copier.to = (struct builder){0};
	sink->log.profile = sink_profile(sink);
	interval_log_reindex(&sink->log);
	stack_table_renumber_mappings(&sink->stacks, copier.mappings);
	evict_files(recorder);
	recorder->compacted_size = size_of(sink_profile(sink));
}

void compaction_if_due(struct recorder *recorder)
{
	struct profile *profile = sink_profile(&recorder->sink);
	size_t size = size_of(profile);
	// A long time to keep can fill the log, which must not be coarsened for what has expired.
	bool is_due = size >= MAX(2 * recorder->compacted_size, LEAST_SIZE) ||
		      (profile->intervals.len >= INTERVAL_LOG_LIMIT - INTERVAL_LOG_LIMIT / 8 &&
		       size >= recorder->compacted_size + INTERVAL_LOG_LIMIT / 8);
	if (!is_due)
		return;
	int64_t last = recorder->settings->last, expiry = recorder->clock.now.time - last;
	if (last && expiry > profile->axis.from) {
		times_cut(profile, (struct time_range){expiry, INT64_MAX}, NULL);
		profile->axis.from = expiry;
		profile->axis.until = MAX(profile->axis.until, expiry);
	}
	if (profile->axis.from) // Else nothing has been forgotten.
		compaction_now(recorder);
}
