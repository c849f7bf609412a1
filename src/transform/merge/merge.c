#include "transform/merge/merge.h"

#include <wchar.h>

#include "base/parallel.h"
#include "model/times.h"
#include "transform/merge/conform.h"

// A block stays in the cache, or else is worth starting a thread for.
enum { BLOCK_FRAMES = 4 << 10, SHARED_BLOCK_FRAMES = 128 << 10 };

static bool is_zero(const struct profile *profile, size_t sample)
{
	for (size_t i = 0; i < profile->sample_types.len; i++)
		if (profile_values(profile, sample)[i])
			return false;
	return true;
}

// Samples that have been translated, and are yet to be added.
struct block {
	VEC(struct sample) samples;
	u64_vec originals;
	index_vec frames;
	index_vec unknown; // The places of frames that still hold a location of the input.
	char apart[CACHE_LINE_BYTES]; // From the other thread's.
};

// Translating and adding touch different arrays of the sum. So one thread can add a block while
// another translates the next.
struct pipeline {
	struct translation *to;
	bool keeps_zeros;
	size_t next; // The sample to translate.
	struct block *translating, *adding;
	uint32_t overflowed; // A sample type, or NO_INDEX.
};

static void block_deinit(struct block *block)
{
	vec_deinit(&block->samples);
	vec_deinit(&block->originals);
	vec_deinit(&block->frames);
	vec_deinit(&block->unknown);
}

// Returns the count if all are known.
static size_t find_unknown(const uint32_t *frames, size_t count)
{
	const wchar_t *first = (const wchar_t *)frames,
		      *found = wmemchr(first, (wchar_t)NO_INDEX, count);
	return found ? (size_t)(found - first) : count;
}

// Appends the frames of a run in the input.
static void translate_run(const struct translation *to, size_t first, size_t end,
			  struct block *block)
{
	if (first == end)
		return;
	size_t count = end - first, start = block->frames.len;
	vec_reserve(&block->frames, count);
	block->frames.len += count;
	const uint32_t *run = to->input->frames.items + first, *known = to->locations;
	uint32_t *frames = block->frames.items + start;
#pragma GCC unroll 8
	for (size_t i = 0; i < count; i++)
		frames[i] = known[run[i]];
	for (size_t i = 0; (i += find_unknown(frames + i, count - i)) < count; i++) {
		frames[i] = run[i];
		vec_push(&block->unknown, (uint32_t)(start + i));
	}
}

static void translate_block(struct pipeline *pipeline, size_t frame_count)
{
	const struct profile *input = pipeline->to->input;
	struct block *block = pipeline->translating;
	block->samples.len = block->originals.len = block->frames.len = block->unknown.len = 0;
	vec_reserve(&block->frames, MIN(input->frames.len + 1, frame_count + frame_count / 8));
	// Stacks mostly follow each other, and one loop over many saves mispredicted branches.
	size_t next = pipeline->next, frames = 0, run_first = 0, run_end = 0;
	for (; next < input->samples.len && frames + block->samples.len < frame_count; next++) {
		const struct sample *sample = &input->samples.items[next];
		if (!pipeline->keeps_zeros && is_zero(input, next))
			continue;
		if (sample->first_frame != run_end) {
			translate_run(pipeline->to, run_first, run_end, block);
			run_first = run_end = sample->first_frame;
		}
		run_end += sample->depth;
		vec_push(&block->samples, {frames, sample->depth, sample->label_set});
		vec_push(&block->originals, next);
		frames += sample->depth;
	}
	translate_run(pipeline->to, run_first, run_end, block);
	pipeline->next = next;
	translate_frames(pipeline->to, block->frames.items, &block->unknown);
	vec_for_each (sample, &block->samples)
		sample->label_set = translate_label_set(pipeline->to, sample->label_set);
}

// Returns the sample type whose sum overflows, or NO_INDEX.
static uint32_t add_block(const struct translation *to, const struct block *block)
{
	struct builder *builder = &to->index->builder;
	for (size_t done = 0, count; (count = MIN(block->samples.len - done, HASH_BATCH));
	     done += count) {
		uint32_t indexes[HASH_BATCH];
		builder_samples(builder, block->samples.items + done, block->frames.items, count,
				indexes);
		for (size_t i = 0; i < count; i++) {
			size_t original = block->originals.items[done + i];
			uint32_t overflowed = builder_sum_values(
				builder, indexes[i], profile_values(to->input, original));
			if (overflowed != NO_INDEX)
				return overflowed;
			if (to->samples)
				to->samples[original] = indexes[i];
		}
	}
	return NO_INDEX;
}

static void run_stage(void *context, size_t stage)
{
	struct pipeline *pipeline = context;
	if (stage == 0)
		translate_block(pipeline, SHARED_BLOCK_FRAMES);
	else
		pipeline->overflowed = add_block(pipeline->to, pipeline->adding);
}

// For each step of so many samples: the first frame that it or a later sample has.
enum { STEP_SAMPLES = 4096 };
static size_t *find_needed_frames(const struct profile *input)
{
	size_t *needed = NEW_ARRAY(size_t, input->samples.len / STEP_SAMPLES + 1);
	for (size_t i = input->samples.len, first = input->frames.len; i--;)
		needed[i / STEP_SAMPLES] = first = MIN(first, input->samples.items[i].first_frame);
	return needed;
}

static struct error *add_samples(struct translation *to, bool keeps_zeros, bool uses_up_input)
{
	CLEANUP(block_deinit) struct block even = {0};
	CLEANUP(block_deinit) struct block odd = {0};
	struct pipeline pipeline = {to, keeps_zeros, 0, &even, &odd, NO_INDEX};
	bool is_shared = to->input->frames.len > 4 * SHARED_BLOCK_FRAMES && parallel_cores() > 1;
	AUTO_FREE size_t *needed = is_shared && uses_up_input && to->input->frames.cap
					   ? find_needed_frames(to->input)
					   : NULL;
	while (is_shared && pipeline.overflowed == NO_INDEX &&
	       (pipeline.next < to->input->samples.len || pipeline.adding->samples.len)) {
		parallel_for(2, 2, run_stage, &pipeline);
		if (needed)
			memory_discard(to->input->frames.items,
				       needed[pipeline.next / STEP_SAMPLES] * sizeof(uint32_t));
		struct block *translated = pipeline.translating;
		pipeline.translating = pipeline.adding;
		pipeline.adding = translated;
	}
	while (pipeline.overflowed == NO_INDEX && pipeline.next < to->input->samples.len) {
		translate_block(&pipeline, BLOCK_FRAMES);
		pipeline.overflowed = add_block(to, pipeline.translating);
	}
	return builder_overflow_error(&to->index->builder, pipeline.overflowed);
}

// Else a sample's values would be shared out by weights that do not stand for all of them.
static bool can_join_axes(const struct profile *sum, const struct profile *input)
{
	const struct time_axis *a = &sum->axis, *b = &input->axis;
	return times_are_known(sum) && times_are_known(input) &&
	       a->counts_events == b->counts_events && !a->origin == !b->origin &&
	       llabs(a->origin - b->origin) + MAX(a->until, b->until) <= TIMES_MAX;
}

// Inputs that know their time of day are placed by it, and others all start together.
static void add_times(struct translation *to)
{
	const struct time_axis *added = &to->input->axis;
	struct time_axis *axis = &to->sum->axis;
	times_shift(to->sum, MAX(axis->origin - added->origin, 0));
	int64_t shift = added->origin - axis->origin;
	axis->from = MIN(axis->from, added->from + shift);
	axis->until = MAX(axis->until, added->until + shift);
	axis->resolution = MAX(axis->resolution, added->resolution);
	vec_for_each (interval, &to->input->intervals)
		if (to->samples[interval->sample] != NO_INDEX)
			vec_push(&to->sum->intervals,
				 {interval->start + shift, interval->duration, interval->weight,
				  to->samples[interval->sample]});
}

static void adopt_header(struct translation *to)
{
	const struct profile *input = to->input;
	struct profile *sum = to->sum;
	vec_for_each (type, &input->sample_types)
		vec_push(&sum->sample_types, translate_type(to, *type));
	sum->period_type = translate_type(to, input->period_type);
	sum->axis = input->axis;
	sum->is_period_unknown = input->is_period_unknown;
	sum->drop_frames = translate_string(to, input->drop_frames);
	sum->keep_frames = translate_string(to, input->keep_frames);
	sum->source_name = translate_string(to, input->source_name);
}

static struct error *add_header(struct merger *merger, struct translation *to)
{
	const struct profile *input = to->input;
	struct profile *sum = to->sum;
	// pprof: the earliest time, but an input without one makes it start over.
	merger->has_timeless_input |= input->time_nanos == 0;
	if (sum->time_nanos == 0 || input->time_nanos < sum->time_nanos)
		sum->time_nanos = input->time_nanos;
	if (sum->period == 0 || input->period > sum->period)
		sum->period = input->period;
	sum->lacks_counts |= input->lacks_counts || input->is_period_unknown;
	sum->lacks_idle_labels |= input->lacks_idle_labels;
	if (!sum->doc_url)
		sum->doc_url = translate_string(to, input->doc_url);
	if (input->coverage) {
		AUTO_FREE char *both = memory_printf("%s%s%s", profile_string(sum, sum->coverage),
						     sum->coverage ? " + " : "",
						     profile_string(input, input->coverage));
		sum->coverage = profile_intern(sum, span_of(both));
	}
	vec_for_each (comment, &input->comments) {
		str_id text = translate_string(to, *comment);
		uint32_t next = (uint32_t)sum->comments.len;
		if (number_map_intern(&merger->comments, text, next) == next)
			vec_push(&sum->comments, text);
	}
	if (__builtin_add_overflow(sum->duration_nanos, input->duration_nanos,
				   &sum->duration_nanos))
		return error_new("the sum of the durations overflows 64 bits");
	return NULL;
}

static uint64_t hash_type_names(const struct profile *profile)
{
	uint64_t hash = 0;
	vec_for_each (type, &profile->sample_types) {
		struct span name = profile_text(profile, type->type);
		hash = hash_mix(hash, hash_bytes(name.data, name.len));
	}
	return hash;
}

static void note_choice(struct merger *merger, const struct profile *input,
			struct type_choice choice)
{
	struct type_choice *first = &merger->choices[0], *second = &merger->choices[1];
	choice.preferred =
		profile_intern(merger->sum.builder.profile, profile_text(input, choice.preferred));
	if (!first->names)
		*first = *second = choice;
	else if (second->names == first->names && !second->preferred)
		*second = choice;
}

// pprof: the first input that has a default decides. One whose types had to be changed has the
// first of them as its default, unless its own is still there.
static str_id choose_default_type(const struct merger *merger)
{
	const struct profile *sum = merger->sum.builder.profile;
	uint64_t names = hash_type_names(sum);
	const struct type_choice *choice = merger->choices;
	choice += choice->names == names && !choice->preferred;
	if (choice->names == names)
		return choice->preferred;
	vec_for_each (type, &sum->sample_types)
		if (type->type == choice->preferred)
			return type->type;
	return sum->sample_types.items[0].type;
}

void merger_init(struct merger *merger)
{
	*merger = (struct merger){.sum.builder.profile = profile_create()};
}

void merger_deinit(struct merger *merger)
{
	profile_destroy(merger->sum.builder.profile);
	builder_deinit(&merger->sum.builder);
	hash_index_deinit(&merger->sum.mappings);
	number_map_deinit(&merger->comments);
	number_map_deinit(&merger->sum.holder_stacks);
	*merger = (struct merger){0};
}

// The sum will be at least about as large as any input.
static void reserve_for(struct builder *builder, const struct profile *input)
{
	hash_index_reserve(&builder->functions, input->functions.len);
	hash_index_reserve(&builder->locations, input->locations.len);
	hash_index_reserve(&builder->samples, input->samples.len);
	struct profile *sum = builder->profile;
	if (sum->frames.len == 0) {
		vec_reserve(&sum->frames, input->frames.len);
		vec_reserve(&sum->functions, input->functions.len);
		vec_reserve(&sum->locations, input->locations.len);
		vec_reserve(&sum->lines, input->lines.len);
	}
}

static struct error *add_input(struct merger *merger, struct profile *input, bool is_sum)
{
	struct profile *sum = merger->sum.builder.profile;
	size_t type_count = input->sample_types.len;
	if (merger->input_count)
		TRY(conform_profiles(sum, input));

	CLEANUP(translation_deinit)
	struct translation to = {
		.index = &merger->sum,
		.input = input,
		.sum = sum,
		.mappings = memory_no_indexes(input->mappings.len),
		.functions = memory_no_indexes(input->functions.len),
		.locations = memory_no_indexes(input->locations.len),
		.label_sets = memory_no_indexes(input->label_sets.len),
	};
	if (input->strings != sum->strings)
		to.strings = memory_no_indexes(strtab_count(input->strings));
	if (merger->input_count++ == 0)
		adopt_header(&to);
	TRY(add_header(merger, &to));
	sum->default_sample_type = choose_default_type(merger);

	translate_function_names(&to);
	if (sum->samples.len)
		translate_known_parts(&to);
	// The first mapping is the main program, and stays first even if nothing uses it.
	if (sum->mappings.len == 0 && input->mappings.len)
		translate_mapping(&to, 0);
	reserve_for(&merger->sum.builder, input);
	if (can_join_axes(sum, input))
		to.samples = memory_no_indexes(input->samples.len);
	else
		times_drop(sum);
	// A sample that has cancelled out in a partial sum holds its place, in case more follows.
	TRY(add_samples(&to, is_sum && input->sample_types.len == type_count,
			merger->uses_up_inputs));
	if (to.samples)
		add_times(&to);
	return NULL;
}

struct error *merger_add(struct merger *merger, struct profile *input)
{
	note_choice(merger, input,
		    (struct type_choice){hash_type_names(input), input->default_sample_type});
	return add_input(merger, input, false);
}

struct error *merger_absorb(struct merger *merger, struct merger *later)
{
	if (later->input_count == 0)
		return NULL;
	// Memory peaks here, so what another thread has freed goes back first.
	builder_deinit(&later->sum.builder);
	if (later->sum.builder.profile->frames.len > SHARED_BLOCK_FRAMES)
		memory_trim();
	if (later->has_timeless_input) {
		int64_t *time = &merger->sum.builder.profile->time_nanos;
		*time = MIN(*time, 0);
		merger->has_timeless_input = true;
	}
	for (size_t i = 0; i < ARRAY_LEN(later->choices); i++)
		note_choice(merger, later->sum.builder.profile, later->choices[i]);
	return add_input(merger, later->sum.builder.profile, true);
}

struct profile *merger_finish(struct merger *merger)
{
	CLEANUP(profile_destroyp) struct profile *sum = TAKE(merger->sum.builder.profile);
	merger_deinit(merger);
	size_t sample = 0;
	while (sample < sum->samples.len && !is_zero(sum, sample))
		sample++;
	if (sample == sum->samples.len)
		return TAKE(sum);

	// Merging it alone leaves the zeros out. That adds no two values, so it cannot fail.
	CLEANUP(merger_deinit) struct merger again;
	merger_init(&again);
	error_destroy(merger_add(&again, sum));
	return TAKE(again.sum.builder.profile);
}
