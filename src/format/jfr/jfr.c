// A recording is chunks, one after another. Each event that is read adds to the sample of its stack
// and labels, and to that sample's times.
#include "format/jfr/jfr.h"

#include "format/jfr/samples.h"
#include "model/interval_log.h"

enum column {
	SAMPLES,
	CPU,
	WALL,
	NATIVE_SAMPLES,
	ALLOC_OBJECTS,
	ALLOC_SPACE,
	INUSE_OBJECTS,
	INUSE_SPACE,
	CONTENTIONS,
	DELAY,
	PARKS,
	PARK_DELAY,
	COLUMN_COUNT
};

// A column is there if its event is enabled, even with no values, so that recordings made the same
// way can be added and compared.
static const struct {
	const char *type, *unit;
	enum jfr_event events[2];
} columns[COLUMN_COUNT] = {
	[SAMPLES] = {"samples", "count"},
	[CPU] = {"cpu", "nanoseconds", {JFR_CPU_SAMPLE}},
	[WALL] = {"wall", "nanoseconds"},
	[NATIVE_SAMPLES] = {"native_samples", "count", {JFR_NATIVE_SAMPLE}},
	[ALLOC_OBJECTS] = {"alloc_objects", "count", {JFR_ALLOCATION_SAMPLE, JFR_NEW_TLAB}},
	[ALLOC_SPACE] = {"alloc_space", "bytes", {JFR_ALLOCATION_SAMPLE, JFR_NEW_TLAB}},
	[INUSE_OBJECTS] = {"inuse_objects", "count"},
	[INUSE_SPACE] = {"inuse_space", "bytes"},
	[CONTENTIONS] = {"contentions", "count", {JFR_MONITOR_ENTER}},
	[DELAY] = {"delay", "nanoseconds", {JFR_MONITOR_ENTER}},
	[PARKS] = {"parks", "count", {JFR_PARK}},
	[PARK_DELAY] = {"park_delay", "nanoseconds", {JFR_PARK}},
};

// The default is the first of these that has values.
static const enum column preferred_columns[] = {SAMPLES,     CPU,   WALL,	    ALLOC_SPACE,
						INUSE_SPACE, DELAY, NATIVE_SAMPLES, PARK_DELAY};

struct jfr {
	struct jfr_constants constants;
	struct jfr_survey survey;
	struct jfr_samples samples;
	bool has_column[COLUMN_COUNT];
	struct interval_log times; // Its profile is NULL before the first chunk.
	int64_t end_nanos;
};

static void jfr_deinit(struct jfr *jfr)
{
	jfr_constants_deinit(&jfr->constants);
	jfr_survey_deinit(&jfr->survey);
	jfr_samples_deinit(&jfr->samples);
	interval_log_deinit(&jfr->times);
}

static bool recognizes_jfr(struct span input)
{
	return span_equal(span_head(input, JFR_MAGIC.len), JFR_MAGIC);
}

static struct jfr_origin origin_of(struct jfr *jfr, enum jfr_event event,
				   const struct jfr_record *record)
{
	struct jfr_constants *constants = &jfr->constants;
	struct jfr_origin origin = {jfr_constants_stack(constants, record), event};
	origin.thread = jfr_constants_thread(constants, record, JFR_THREAD);
	origin.class_name = jfr_constants_class(constants, record);
	if (jfr_event_is_wait(event)) {
		origin.state = JFR_STATE_BLOCKED;
		origin.holder = jfr_constants_thread(constants, record, JFR_PREVIOUS_OWNER);
		origin.lock_address = (uint64_t)record->values[JFR_ADDRESS];
	} else if (event == JFR_WALL_SAMPLE ||
		   (event == JFR_EXECUTION_SAMPLE && jfr->survey.settings.wall_period)) {
		origin.state = jfr_constants_state(constants, record);
	}
	return origin;
}

struct weights {
	int64_t values[COLUMN_COUNT];
	int64_t nanos, bytes; // What it stands for, if either is known.
};

static int64_t multiply(int64_t count, int64_t nanos)
{
	return (int64_t)MAX(0, MIN((__int128_t)count * nanos, TIMES_MAX));
}

// async-profiler gives its CPU samples no state, if it takes samples of wall time beside them.
static void weigh_execution(const struct jfr_settings *settings, enum jfr_state state,
			    struct weights *weights)
{
	weights->values[SAMPLES] = 1;
	if (settings->is_wall_only || state != JFR_STATE_UNKNOWN)
		weights->values[WALL] = weights->nanos = settings->wall_period;
	else if (settings->cpu_period)
		weights->values[CPU] = weights->nanos = settings->cpu_period;
	else
		weights->nanos = settings->periods[JFR_EXECUTION_SAMPLE];
}

static struct weights weigh(const struct jfr *jfr, const struct jfr_origin *origin,
			    const struct jfr_record *record)
{
	const struct jfr_chunk *chunk = jfr->constants.chunk;
	const struct jfr_settings *settings = &jfr->survey.settings;
	const int64_t *fields = record->values;
	struct weights weights = {0};
	int64_t *values = weights.values;
	switch (origin->event) {
	case JFR_EXECUTION_SAMPLE:
		weigh_execution(settings, origin->state, &weights);
		break;
	case JFR_NATIVE_SAMPLE:
		values[NATIVE_SAMPLES] = 1;
		weights.nanos = settings->periods[JFR_NATIVE_SAMPLE];
		break;
	case JFR_CPU_SAMPLE:
		values[CPU] = weights.nanos = MAX(jfr_chunk_nanos(chunk, fields[JFR_WEIGHT]), 0);
		break;
	case JFR_LOST_CPU_SAMPLES:
		values[CPU] = weights.nanos =
			multiply(fields[JFR_COUNT], jfr->survey.least_cpu_sample);
		break;
	case JFR_WALL_SAMPLE:
		values[WALL] = weights.nanos = multiply(fields[JFR_COUNT], settings->wall_period);
		break;
	case JFR_LIVE_OBJECT:
		values[INUSE_OBJECTS] = 1;
		values[INUSE_SPACE] = weights.bytes = MAX(fields[JFR_SIZE], 0);
		break;
	case JFR_MONITOR_ENTER:
		values[CONTENTIONS] = 1;
		values[DELAY] = weights.nanos =
			MAX(jfr_chunk_nanos(chunk, fields[JFR_DURATION]), 0);
		break;
	case JFR_PARK:
		values[PARKS] = 1;
		values[PARK_DELAY] = weights.nanos =
			MAX(jfr_chunk_nanos(chunk, fields[JFR_DURATION]), 0);
		break;
	default: // An allocation stands for its weight or its whole TLAB, and else for itself.
		values[ALLOC_OBJECTS] = 1;
		values[ALLOC_SPACE] = weights.bytes =
			fields[JFR_WEIGHT] ? fields[JFR_WEIGHT] : fields[JFR_SIZE];
	}
	return weights;
}

static void add_interval(struct jfr *jfr, uint32_t sample, int64_t ticks,
			 const struct weights *weights)
{
	const struct jfr_chunk *chunk = jfr->constants.chunk;
	struct profile *profile = jfr->constants.builder.profile;
	int64_t elapsed = (int64_t)((uint64_t)ticks - (uint64_t)chunk->header.start_ticks);
	int64_t start =
		chunk->header.start_nanos - profile->axis.origin + jfr_chunk_nanos(chunk, elapsed);
	struct interval interval = {.start = MAX(-TIMES_MAX, MIN(start, TIMES_MAX / 2)),
				    .duration = MAX(1, MIN(weights->nanos, TIMES_MAX / 2)),
				    .weight =
					    MAX(1, MIN(weights->nanos + weights->bytes, TIMES_MAX)),
				    .sample = sample};
	profile->axis.from = MIN(profile->axis.from, interval.start);
	profile->axis.until = MAX(profile->axis.until, interval_end(&interval));
	interval_log_add(&jfr->times, interval);
}

// Events are added in batches, so that their misses of the cache overlap.
struct batch {
	size_t count;
	enum jfr_event events[HASH_BATCH];
	struct jfr_record records[HASH_BATCH];
};

static struct error *add_batch(struct jfr *jfr, struct batch *batch)
{
	struct jfr_origin origins[HASH_BATCH] = {0};
	uint32_t samples[HASH_BATCH];
	size_t count = batch->count;
	batch->count = 0;
	for (size_t i = 0; i < count; i++)
		origins[i] = origin_of(jfr, batch->events[i], &batch->records[i]);
	jfr_samples_find(&jfr->samples, &jfr->constants, origins, count, samples);
	const struct profile *profile = jfr->constants.builder.profile;
	const index_vec *latest = &jfr->times.latest;
	for (size_t i = 0; i < count; i++)
		if (samples[i] < latest->len)
			prefetch_at(profile->intervals.items,
				    latest->items[samples[i]] * sizeof(struct interval));
	for (size_t i = 0; i < count; i++) {
		struct weights weights = weigh(jfr, &origins[i], &batch->records[i]);
		if (!profile->ignores_times)
			add_interval(jfr, samples[i], batch->records[i].values[JFR_START],
				     &weights);
		TRY(builder_add_values(&jfr->constants.builder, samples[i], weights.values));
	}
	return NULL;
}

static void note_settings(struct jfr *jfr)
{
	const struct jfr_settings *settings = &jfr->survey.settings;
	for (size_t i = 0; i < COLUMN_COUNT; i++)
		for (const enum jfr_event *e = columns[i].events; e < columns[i].events + 2; e++)
			jfr->has_column[i] |= *e && settings->is_enabled[*e];
	jfr->has_column[CPU] |= settings->cpu_period > 0;
	jfr->has_column[WALL] |= settings->wall_period > 0;
	struct profile *profile = jfr->constants.builder.profile;
	int64_t period = MAX(settings->cpu_period, settings->periods[JFR_EXECUTION_SAMPLE]);
	profile->period = MAX(profile->period, period);
}

static void note_times(struct jfr *jfr, const struct jfr_header *header)
{
	struct profile *profile = jfr->constants.builder.profile;
	if (!jfr->times.profile) {
		enum { USUAL_PERIOD = 10 * 1000 * 1000 };
		profile->time_nanos = profile->axis.origin = header->start_nanos;
		profile->axis.counts_events = true; // The weight of an allocation is its bytes.
		interval_log_init(&jfr->times, profile,
				  profile->period ? profile->period : USUAL_PERIOD);
	}
	profile->time_nanos = MIN(profile->time_nanos, header->start_nanos);
	jfr->end_nanos = MAX(jfr->end_nanos, header->start_nanos + MAX(header->duration_nanos, 0));
	profile->duration_nanos = jfr->end_nanos - profile->time_nanos;
}

static struct error *read_chunk(struct jfr *jfr, struct span input, struct jfr_header header)
{
	CLEANUP(jfr_chunk_deinit) struct jfr_chunk chunk = {0};
	TRY(jfr_chunk_open(&chunk, input, header));
	TRY(jfr_survey_chunk(&jfr->survey, &chunk));
	jfr_constants_enter(&jfr->constants, &chunk);
	note_settings(jfr);
	note_times(jfr, &header);
	struct batch batch = {0};
	struct cursor cur = chunk.events, body;
	for (uint64_t id; jfr_take_event(&cur, &id, &body);) {
		const struct jfr_type *type = jfr_metadata_type(&chunk.metadata, id);
		enum jfr_event event = jfr_survey_event(&jfr->survey, &chunk, type);
		if (event == JFR_IGNORED_EVENT || event == JFR_SETTING)
			continue;
		if (event == JFR_WALL_SAMPLE && !jfr->survey.settings.wall_period)
			return error_new("it has wall-clock samples, but their interval is in an "
					 "earlier chunk; read the whole recording");
		struct jfr_record *record = &batch.records[batch.count];
		jfr_record_read(&chunk, type, &body, record);
		TRY(jfr_chunk_error(&body));
		jfr_constants_expect(&jfr->constants, record);
		batch.events[batch.count++] = event;
		if (batch.count == HASH_BATCH)
			TRY(add_batch(jfr, &batch));
	}
	return add_batch(jfr, &batch);
}

static struct error *read_chunks(struct jfr *jfr, struct span input, struct diag *diag)
{
	for (size_t count = 0; input.len; count++) {
		struct jfr_header header;
		bool is_there = jfr_header_read(input, &header);
		if (count && !(is_there && header.is_finished)) {
			diag_warn(diag,
				  "chunk %zu is unfinished, so the last %zu bytes are left out",
				  count + 1, input.len);
			break;
		}
		if (header.major > 2 || (is_there && header.major < 1) ||
		    (!header.major && header.minor))
			return error_new("format %u.%u is not read; record with JDK 11 or later",
					 header.major, header.minor);
		if (!is_there)
			return error_new("its first chunk is unfinished: the file is cut off, or "
					 "is still being recorded");
		TRY(error_wrap(read_chunk(jfr, input, header), "chunk %zu", count + 1));
		if (!header.is_finished) {
			diag_warn(diag,
				  "the recording is unfinished; it is read up to its last flush");
			break;
		}
		input = span_skip(input, header.size);
	}
	return NULL;
}

static void keep_used_columns(struct jfr *jfr, struct profile *profile)
{
	bool has_values[COLUMN_COUNT] = {0};
	for (size_t i = 0; i < profile->values.len; i++)
		has_values[i % COLUMN_COUNT] |= profile->values.items[i] != 0;
	enum column preferred = SAMPLES;
	for (size_t i = ARRAY_LEN(preferred_columns); i-- > 0;)
		preferred = has_values[preferred_columns[i]] ? preferred_columns[i] : preferred;
	profile->default_sample_type = profile->sample_types.items[preferred].type;

	profile->sample_types.len = 0;
	for (size_t i = 0; i < COLUMN_COUNT; i++)
		if ((jfr->has_column[i] |= has_values[i] || i == SAMPLES))
			vec_push(&profile->sample_types, profile->sample_types.items[i]);
	size_t kept = 0;
	for (size_t i = 0; i < profile->values.len; i++)
		if (jfr->has_column[i % COLUMN_COUNT])
			profile->values.items[kept++] = profile->values.items[i];
	profile->values.len = kept;
}

static void finish_axis(struct profile *profile)
{
	struct time_axis *axis = &profile->axis;
	int64_t from = profile->time_nanos - axis->origin, until = from + profile->duration_nanos;
	axis->from = MAX(MIN(axis->from, from), -TIMES_MAX);
	axis->until = MIN(MAX(axis->until, until), TIMES_MAX);
	if (!profile->intervals.len)
		times_drop(profile);
}

static struct error *read_jfr(struct span input, struct profile *profile, struct diag *diag)
{
	CLEANUP(jfr_deinit) struct jfr jfr = {.constants.builder = {profile}};
	for (size_t i = 0; i < COLUMN_COUNT; i++)
		profile_add_sample_type(profile, columns[i].type, columns[i].unit);
	profile->period_type = profile->sample_types.items[CPU];
	TRY(read_chunks(&jfr, input, diag));
	keep_used_columns(&jfr, profile);
	finish_axis(profile);
	if (!profile->samples.len)
		diag_warn(diag, "the recording has no samples, allocations or waits");
	return NULL;
}

const struct reader jfr_reader = {"a JFR recording", recognizes_jfr, read_jfr};
