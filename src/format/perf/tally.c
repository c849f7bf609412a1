#include "format/perf/tally.h"

#include "base/path.h"
#include "model/labels.h"

// Every sample has room for every type, and a wildcard can name hundreds of tracepoints.
enum { MOST_EVENT_TYPES = 64 };

// Until the end a sample has these values, and its label set is the index of its origin.
enum { COUNT, PERIOD, DRAFT_VALUES };

struct perf_tally perf_tally_start(struct profile *profile)
{
	profile_add_sample_type(profile, "samples", "count");
	profile_add_sample_type(profile, "period", "count");
	return (struct perf_tally){.builder = {profile}, .first_time = UINT64_MAX};
}

void perf_tally_deinit(struct perf_tally *tally)
{
	builder_deinit(&tally->builder);
	sample_queue_deinit(&tally->queue);
	vec_deinit(&tally->events);
	vec_deinit(&tally->origins);
	vec_deinit(&tally->ticks);
	hash_index_deinit(&tally->origin_index);
}

static uint32_t intern_origin(struct perf_tally *tally, struct perf_origin origin)
{
	struct hash_probe probe =
		hash_index_probe(&tally->origin_index, hash_bytes(&origin, sizeof(origin)));
	for (uint32_t i; hash_index_next(&tally->origin_index, &probe, &i);)
		if (memcmp(&tally->origins.items[i], &origin, sizeof(origin)) == 0)
			return i;
	hash_index_insert(&tally->origin_index, &probe, (uint32_t)tally->origins.len);
	vec_push(&tally->origins, origin);
	tally->events.items[origin.event].has_samples = true;
	return (uint32_t)tally->origins.len - 1;
}

struct error *perf_tally_add(struct perf_tally *tally, struct perf_origin origin,
			     const index_vec *stack, uint64_t period, uint64_t time)
{
	if (period > INT64_MAX)
		return error_new("a period overflows 64 bits");
	if (time) {
		tally->first_time = MIN(tally->first_time, time);
		tally->last_time = MAX(tally->last_time, time);
	}
	const int64_t values[DRAFT_VALUES] = {[COUNT] = 1, [PERIOD] = (int64_t)period};
	uint32_t index = intern_origin(tally, origin);
	if (tally->builder.profile->ignores_times)
		return sample_queue_add(&tally->queue, &tally->builder, stack, index, values);
	uint32_t sample = builder_sample(&tally->builder, stack->items, stack->len, index);
	vec_push(&tally->ticks, {time, period, sample});
	return builder_add_values(&tally->builder, sample, values);
}

static bool are_modifiers(struct span text)
{
	for (size_t i = 0; i < text.len; i++)
		if (!strchr("ukhIGHpPSDWebR", text.data[i]))
			return false;
	return true;
}

// "cycles:uppp" and "cycles/freq=99/u" are "cycles", so that they can be merged and compared.
static struct span plain_event_name(struct span name)
{
	size_t colon = span_find_last_char(name, ':');
	if (colon != NOT_FOUND && are_modifiers(span_skip(name, colon + 1)))
		name.len = colon;
	struct span base, rest, terms, modifiers;
	if (!span_cut(name, "/", &base, &rest) || !span_cut(rest, "/", &terms, &modifiers))
		return name;
	// The terms of "cpu/event=0x3c/" or "cpu_core/cycles/" are what names the event.
	bool are_settings = span_contains(terms, "=") && !span_contains(terms, "event=") &&
			    !span_contains(terms, "config=") && !span_starts_with(base, "cpu_") &&
			    !span_is(base, "cpu");
	return are_settings ? base : span_head(name, name.len - modifiers.len);
}

static bool has_type(const struct profile *profile, struct span name)
{
	vec_for_each (type, &profile->sample_types)
		if (span_equal(profile_text(profile, type->type), name))
			return true;
	return false;
}

static str_id name_type(struct perf_tally *tally, const struct perf_event *event)
{
	struct profile *profile = tally->builder.profile;
	struct span full = event->name ? profile_text(profile, event->name) : SPAN("period");
	struct span name = plain_event_name(full);
	vec_for_each (other, &tally->events)
		if (other != event && other->has_samples &&
		    span_equal(name, plain_event_name(profile_text(profile, other->name))))
			name = full;
	if (name.len && !has_type(profile, name))
		return profile_intern(profile, name);
	AUTO_FREE char *numbered =
		memory_printf("%.*s#%zu", SPAN_ARG(name), profile->sample_types.len);
	return profile_intern(profile, span_of(numbered));
}

// Returns each event's sample type, or NO_INDEX. The caller frees the result.
static uint32_t *add_event_types(struct perf_tally *tally)
{
	struct profile *profile = tally->builder.profile;
	uint32_t *types = memory_no_indexes(tally->events.len);
	profile->sample_types.len = 1;
	for (size_t i = 0; i < tally->events.len; i++) {
		const struct perf_event *event = &tally->events.items[i];
		if (!event->has_samples || !(event->name || event->has_period) ||
		    profile->sample_types.len > MOST_EVENT_TYPES)
			continue;
		struct span name = plain_event_name(profile_text(profile, event->name));
		bool is_time = event->has_period &&
			       (span_is(name, "cpu-clock") || span_is(name, "task-clock") ||
				span_is(name, "offcpu-time"));
		struct value_type type = {.type = name_type(tally, event)};
		type.unit = profile_intern(profile, is_time ? SPAN("nanoseconds") : SPAN("count"));
		types[i] = (uint32_t)profile->sample_types.len;
		vec_push(&profile->sample_types, type);
	}
	profile->default_sample_type =
		profile->sample_types.items[profile->sample_types.len > 1].type;
	return types;
}

static void spread_values(struct perf_tally *tally, const uint32_t *types)
{
	struct profile *profile = tally->builder.profile;
	CLEANUP(vec_deinit) i64_vec draft = profile->values;
	size_t count = profile->samples.len * profile->sample_types.len;
	profile->values = (i64_vec){NEW_ARRAY(int64_t, count), count, count};
	for (size_t i = 0; i < profile->samples.len; i++) {
		uint32_t event = tally->origins.items[profile->samples.items[i].label_set].event;
		profile_values(profile, i)[0] = draft.items[i * DRAFT_VALUES + COUNT];
		if (types[event] != NO_INDEX)
			profile_values(profile, i)[types[event]] =
				draft.items[i * DRAFT_VALUES + PERIOD];
	}
}

static void add_times(struct perf_tally *tally)
{
	struct profile *profile = tally->builder.profile;
	uint32_t shown = NO_INDEX;
	for (uint32_t i = 0; i < tally->events.len; i++) {
		const struct perf_event *event = &tally->events.items[i];
		// perf sums these up itself, and writes them with a time that is made up.
		if (event->has_samples &&
		    span_starts_with(profile_text(profile, event->name), "offcpu-time"))
			return;
		shown = event->has_samples ? MIN(shown, i) : shown;
	}
	CLEANUP(number_map_deinit) struct number_map threads = {0};
	bool has_others = false;
	vec_for_each (tick, &tally->ticks) {
		const struct perf_origin *origin =
			&tally->origins.items[profile->samples.items[tick->sample].label_set];
		has_others |= origin->event != shown;
		tick->thread = origin->event != shown
				       ? NO_INDEX
				       : number_map_intern(&threads, (uint32_t)origin->tid,
							   (uint32_t)threads.count);
	}
	bool is_time = span_is(profile_text(profile, vec_last(&profile->sample_types).unit),
			       "nanoseconds");
	perf_ticks_add_times(&tally->ticks, threads.count, is_time && !has_others, profile);
}

// A process goes by the latest name of its main thread.
static void name_processes(struct perf_tally *tally)
{
	CLEANUP(number_map_deinit) struct number_map name_by_pid = {0};
	for (size_t i = tally->origins.len; i-- > 0;) {
		struct perf_origin *origin = &tally->origins.items[i];
		if (origin->pid == PERF_NO_ID || origin->pid != origin->tid)
			continue;
		origin->process = origin->thread;
		number_map_intern(&name_by_pid, (uint32_t)origin->pid, origin->thread);
	}
	vec_for_each (origin, &tally->origins) {
		str_id name = number_map_get(&name_by_pid, (uint32_t)origin->pid);
		if (!origin->process && name != NO_INDEX)
			origin->process = name;
	}
}

static uint32_t make_labels(struct profile *profile, const struct perf_origin *origin, str_id event)
{
	const struct {
		const char *key;
		str_id text;
		int32_t number;
	} wanted[] = {
		{"event", event, PERF_NO_ID},
		{"process", origin->process, PERF_NO_ID},
		{"thread", origin->thread, PERF_NO_ID},
		{"pid", 0, origin->pid},
		{"tid", 0, origin->tid},
	};
	struct label labels[ARRAY_LEN(wanted)];
	size_t count = 0;
	for (size_t i = 0; i < ARRAY_LEN(wanted); i++)
		if (wanted[i].text || wanted[i].number > 0) // profile.proto cannot hold a bare 0.
			labels[count++] = (struct label){
				.key = profile_intern(profile, span_of(wanted[i].key)),
				.text = wanted[i].text,
				.number = MAX(wanted[i].number, 0),
			};
	return labels_intern(profile, labels, count);
}

static void label_samples(struct perf_tally *tally, const uint32_t *types)
{
	struct profile *profile = tally->builder.profile;
	name_processes(tally);
	AUTO_FREE uint32_t *sets = NEW_ARRAY(uint32_t, tally->origins.len);
	for (size_t i = 0; i < tally->origins.len; i++) {
		const struct perf_origin *origin = &tally->origins.items[i];
		uint32_t type = types[origin->event];
		str_id event = type == NO_INDEX ? tally->events.items[origin->event].name
						: profile->sample_types.items[type].type;
		sets[i] = make_labels(profile, origin, profile->sample_types.len > 2 ? event : 0);
	}
	vec_for_each (sample, &profile->samples)
		sample->label_set = sets[sample->label_set];
}

static bool may_be_program(struct span file)
{
	struct span name = path_base(file);
	return span_starts_with(file, "/") && !span_starts_with(file, "//") &&
	       !span_starts_with(name, "vmlinux") && !span_contains(name, ".so") &&
	       !span_contains(name, ".ko") && !span_ends_with(name, ".map");
}

// Reports call the first mapping the program. Of several, that is the one with the most locations.
static void put_program_first(struct profile *profile)
{
	AUTO_FREE size_t *uses = NEW_ARRAY(size_t, profile->mappings.len);
	vec_for_each (location, &profile->locations)
		if (location->mapping != NO_INDEX)
			uses[location->mapping]++;
	struct mapping *mappings = profile->mappings.items;
	uint32_t program = NO_INDEX;
	for (uint32_t i = 0; i < profile->mappings.len; i++)
		if (may_be_program(profile_text(profile, mappings[i].file)) &&
		    (program == NO_INDEX || uses[i] > uses[program]))
			program = i;
	if (program == NO_INDEX || program == 0)
		return;

	struct mapping first = mappings[0];
	mappings[0] = mappings[program];
	mappings[program] = first;
	mappings[program].id = mappings[0].id;
	mappings[0].id = first.id;
	vec_for_each (location, &profile->locations)
		if (location->mapping == 0 || location->mapping == program)
			location->mapping = program - location->mapping;
}

static void explain_events(const struct perf_tally *tally, struct diag *diag)
{
	const struct profile *profile = tally->builder.profile;
	size_t events = 0;
	vec_for_each (event, &tally->events)
		events += event->has_samples;
	if (events < 2)
		return;
	CLEANUP(buffer_deinit) struct buffer names = {0};
	for (size_t i = 1; i < profile->sample_types.len; i++)
		buffer_printf(&names, "%s%s", i > 1 ? ", " : "",
			      profile_string(profile, profile->sample_types.items[i].type));
	diag_warn(diag,
		  "there are %zu events; the first is shown unless -sample_index names another: %s",
		  events, buffer_string(&names));
	if (events > MOST_EVENT_TYPES)
		diag_warn(diag,
			  "for the other events, use -sample_index=samples -tagfocus=event=NAME");
}

struct error *perf_tally_finish(struct perf_tally *tally, struct diag *diag)
{
	struct profile *profile = tally->builder.profile;
	TRY(sample_queue_flush(&tally->queue, &tally->builder));
	if (!profile->samples.len)
		return error_new("the recording holds no samples");
	AUTO_FREE uint32_t *types = add_event_types(tally);
	spread_values(tally, types);
	add_times(tally);
	label_samples(tally, types);
	put_program_first(profile);
	if (tally->last_time)
		profile->duration_nanos =
			(int64_t)MIN(tally->last_time - tally->first_time, INT64_MAX);
	explain_events(tally, diag);
	return NULL;
}
