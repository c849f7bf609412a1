#include "format/perf/perf_data.h"

#include <inttypes.h>

#include "format/perf/replay.h"
#include "format/perf/stacks.h"
#include "format/perf/tally.h"

struct recording {
	struct perf_file file;
	struct perf_tally tally;
	struct perf_machine machine;
	struct perf_stacks stacks;
	u64_vec counter_values; // The latest of each counter that samples have read.
	struct number_map counter_by_id;
	uint64_t lost_records, lost_samples;
	bool is_throttled, has_trace;
};

static void recording_deinit(struct recording *recording)
{
	perf_stacks_deinit(&recording->stacks);
	perf_machine_deinit(&recording->machine);
	perf_tally_deinit(&recording->tally);
	perf_file_deinit(&recording->file);
	vec_deinit(&recording->counter_values);
	number_map_deinit(&recording->counter_by_id);
}

static bool recognizes_perf_data(struct span input)
{
	return span_starts_with(input, "PERFILE2") || span_starts_with(input, "2ELIFREP") ||
	       span_starts_with(input, "PERFFILE");
}

static struct error *count_sample(struct recording *recording, const struct perf_sample *sample,
				  uint32_t event, uint64_t period)
{
	while (recording->tally.events.len <= event)
		vec_push(&recording->tally.events, {.has_period = true});
	struct perf_origin origin = {
		.thread = perf_machine_thread_name(&recording->machine, sample->tid),
		.process = perf_machine_thread_name(&recording->machine, sample->pid),
		.pid = sample->pid,
		.tid = sample->tid,
		.event = event,
	};
	return perf_tally_add(&recording->tally, origin, &recording->stacks.stack, period,
			      sample->time);
}

// With `-e '{a,b}:S'` a sample reads every counter of its group. Each gets what it has gained.
static struct error *count_gains(struct recording *recording, const struct perf_sample *sample)
{
	for (struct cursor all = cursor_over(sample->counters); cursor_left(&all);) {
		struct span counter = cursor_take(&all, sample->counter_size);
		struct cursor front = cursor_over(counter);
		struct cursor back = cursor_over(span_skip(counter, sample->counter_id_offset));
		uint64_t value = cursor_u64(&front), id = cursor_u64(&back);
		uint32_t event = number_map_get(&recording->file.event_by_id, id);
		if (event == NO_INDEX)
			return error_new("corrupt: a sample reads a counter of no event");
		// An inherited counter runs separately in each thread.
		if (recording->file.events.items[event].attr.inherit)
			id = hash_mix(hash_mix(0, id), (uint32_t)sample->tid);
		u64_vec *values = &recording->counter_values;
		uint32_t index =
			number_map_intern(&recording->counter_by_id, id, (uint32_t)values->len);
		if (index == values->len)
			vec_push(values, 0);
		if (value > values->items[index])
			TRY(count_sample(recording, sample, event, value - values->items[index]));
		values->items[index] = value;
	}
	return NULL;
}

static struct error *read_sample(struct recording *recording, const struct perf_record *record)
{
	struct perf_sample sample = {0};
	TRY(perf_sample_parse(&recording->file, record, &sample));
	perf_stacks_find(&recording->stacks, &sample);
	return sample.counters.len ? count_gains(recording, &sample)
				   : count_sample(recording, &sample, sample.event, sample.period);
}

static struct error *handle_record(void *context, const struct perf_record *record)
{
	struct recording *recording = context;
	struct cursor cur = cursor_over(record->body);
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		return read_sample(recording, record);
	case PERF_RECORD_LOST:
		cursor_u64(&cur); // The event's id.
		recording->lost_records += cursor_u64(&cur);
		return NULL;
	case PERF_RECORD_LOST_SAMPLES:
		recording->lost_samples += cursor_u64(&cur);
		return NULL;
	case PERF_RECORD_THROTTLE:
		recording->is_throttled = true;
		return NULL;
	case PERF_USER_AUXTRACE:
		recording->has_trace = true;
		return NULL;
	default:
		perf_machine_follow(&recording->machine, record);
		return NULL;
	}
}

static void warn_of_losses(const struct recording *recording, struct diag *diag)
{
	if (recording->file.is_cut_off)
		diag_warn(diag,
			  "the recording is cut off, or perf did not finish it; its last samples "
			  "and its build ids may be missing");
	// Newer versions of perf report the same loss in both ways.
	uint64_t lost = MAX(recording->lost_records, recording->lost_samples);
	if (lost)
		diag_warn(diag,
			  "perf lost %" PRIu64 " samples or other records, and kept %" PRIu64
			  " samples; record with a larger -m or a lower -F",
			  lost, recording->stacks.count);
	if (recording->is_throttled)
		diag_warn(
			diag,
			"the kernel throttled the sampling, so totals are too low; record with a lower -F");
	if (recording->has_trace)
		diag_warn(
			diag,
			"its hardware trace is left out; perf script --itrace makes samples of it");
	perf_stacks_warn(&recording->stacks, diag);
}

static struct error *read_perf_data(struct span input, struct profile *profile, struct diag *diag)
{
	CLEANUP(recording_deinit)
	struct recording recording = {{profile}, perf_tally_start(profile)};
	recording.machine = (struct perf_machine){&recording.file, &recording.tally.builder};
	recording.stacks.machine = &recording.machine;
	TRY(perf_file_open(&recording.file, input));
	TRY(perf_replay(&recording.file, handle_record, &recording));
	if (recording.file.is_cut_off && !recording.tally.origins.len)
		return error_new("the recording is truncated, or holds no samples");

	for (size_t i = 0; i < recording.tally.events.len; i++)
		recording.tally.events.items[i].name = recording.file.events.items[i].name;
	warn_of_losses(&recording, diag);
	return perf_tally_finish(&recording.tally, diag);
}

const struct reader perf_data_reader = {
	.name = "perf.data",
	.recognizes = recognizes_perf_data,
	.read = read_perf_data,
};
