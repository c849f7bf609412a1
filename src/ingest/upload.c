#include "ingest/upload.h"

#include "codec/json.h"
#include "collect/delta.h"
#include "collect/push_protocol.h"
#include "format/jfr/jfr.h"
#include "format/pprof/proto.h"
#include "ingest/form.h"
#include "ingest/stack_text.h"
#include "store/sample_kind.h"

enum { DEFAULT_SAMPLE_RATE = 100, MAX_NAME_BYTES = 16 << 10, MAX_CONFIG_BYTES = 64 << 10 };

// Old SDKs give a profile's time in microseconds, which puts it in 1970.
#define EARLIEST_TIME (INT64_C(365) * 86400 * NANOS_PER_SECOND)

struct upload {
	struct push *push;
	struct span service;
	struct time_range range;
	struct arrival arrival;
};

static void upload_deinit(struct upload *upload)
{
	arrival_deinit(&upload->arrival);
}

// As in shop.cpu{env=prod,region=eu}, which has no quotes and no escapes.
static struct error *read_name(struct upload *upload)
{
	if (upload->push->name.len > MAX_NAME_BYTES)
		return error_new("it is longer than %d bytes", MAX_NAME_BYTES);
	struct span list = {0};
	bool has_labels = span_cut(span_trim(upload->push->name), "{", &upload->service, &list);
	upload->service = span_trim(upload->service);
	if (upload->service.len == 0 || (has_labels && !span_strip_suffix(&list, "}")))
		return error_new("expected SERVICE or SERVICE{KEY=VALUE,...}");
	for (struct span label, key, value; span_next_field(&list, ',', &label);) {
		if (span_trim(label).len == 0)
			continue;
		if (!span_cut(label, "=", &key, &value) || span_trim(key).len == 0)
			return error_new("the label \"%.*s\" is not KEY=VALUE", SPAN_ARG(label));
		store_labels_set(&upload->arrival.labels, span_trim(key), span_trim(value));
	}
	return NULL;
}

// The SDKs differ in the unit of Unix time, which its digits tell.
static struct error *read_time(struct span text, int64_t now, int64_t *time_out)
{
	int64_t unit = text.len == 13 ? NANOS_PER_MILLI : text.len == 16 ? 1000 : text.len == 19;
	int64_t number;
	if (!unit || !span_to_i64(text, &number))
		return text.len ? times_parse(text, now, time_out) : NULL;
	return __builtin_mul_overflow(number, unit, time_out) ? error_new("it is out of range")
							      : NULL;
}

static struct error *read_range(struct upload *upload)
{
	const struct push *push = upload->push;
	struct time_range *range = &upload->range;
	range->from = push->now;
	TRY(error_wrap(read_time(push->from, push->now, &range->from), "from"));
	range->until = range->from;
	TRY(error_wrap(read_time(push->until, push->now, &range->until), "until"));
	range->from = push->from.len ? range->from : range->until;
	return range->until < range->from ? error_new("until lies before from") : NULL;
}

// What the end of a service's name says of its stacks, as in shop.alloc_space.
static const struct text_type {
	const char *ending, *type, *unit;
	const char *kind; // Where the type alone does not tell.
	bool counts_ticks;
} text_types[] = {
	{".cpu", "cpu", "nanoseconds", .counts_ticks = true},
	{".itimer", "cpu", "nanoseconds", .counts_ticks = true},
	{".wall", "wall", "nanoseconds", .counts_ticks = true},
	{".inuse_objects", "inuse_objects", "count"},
	{".inuse_space", "inuse_space", "bytes"},
	{".alloc_objects", "alloc_objects", "count"},
	{".alloc_space", "alloc_space", "bytes"},
	{".goroutines", "goroutine", "count"},
	{".mutex_count", "contentions", "count", "mutex"},
	{".mutex_duration", "delay", "nanoseconds", "mutex"},
	{".block_count", "contentions", "count", "block"},
	{".block_duration", "delay", "nanoseconds", "block"},
	{".lock_count", "contentions", "count", "block"},
	{".lock_duration", "delay", "nanoseconds", "block"},
	{".alloc_in_new_tlab_objects", "alloc_in_new_tlab_objects", "count"},
	{".alloc_in_new_tlab_bytes", "alloc_in_new_tlab_bytes", "bytes"},
	{".alloc_outside_tlab_objects", "alloc_outside_tlab_objects", "count"},
	{".alloc_outside_tlab_bytes", "alloc_outside_tlab_bytes", "bytes"},
	{".live", "inuse_objects", "count"},
	{".exceptions", "exceptions", "count"},
};

// Without an ending, the parameters `units` and `aggregationType` tell which is meant.
static struct span implied_ending(const struct push *push)
{
	static const char *const endings[][3] = {
		{"", ".cpu", ".cpu"},
		{"samples", ".cpu", ".cpu"},
		{"objects", ".alloc_objects", ".inuse_objects"},
		{"bytes", ".alloc_space", ".inuse_space"},
		{"goroutines", ".goroutines", ".goroutines"},
		{"lock_samples", ".lock_count", ".lock_count"},
		{"lock_nanoseconds", ".lock_duration", ".lock_duration"},
	};
	for (size_t i = 0; i < ARRAY_LEN(endings); i++)
		if (span_is(push->units, endings[i][0]))
			return span_of(endings[i][1 + span_is(push->aggregation, "average")]);
	return SPAN("");
}

static const struct text_type *strip_ending(struct span *name)
{
	for (size_t i = 0; i < ARRAY_LEN(text_types); i++)
		if (span_strip_suffix(name, text_types[i].ending))
			return &text_types[i];
	return NULL;
}

static struct error *read_text(struct upload *upload, struct span text)
{
	struct push *push = upload->push;
	struct span implied = implied_ending(push);
	const struct text_type *type = strip_ending(&upload->service);
	type = type ? type : strip_ending(&implied);
	if (!type)
		return error_new("units: \"%.*s\" is not known", SPAN_ARG(push->units));
	int64_t rate = DEFAULT_SAMPLE_RATE;
	if (type->counts_ticks && push->sample_rate.len &&
	    (!span_to_i64(push->sample_rate, &rate) || rate < 1 || rate > NANOS_PER_SECOND))
		return error_new("sampleRate: expected the samples per second, such as 100");

	struct profile *profile = upload->arrival.profile;
	profile_add_sample_type(profile, type->type, type->unit);
	profile->period_type = profile->sample_types.items[0];
	profile->period = type->counts_ticks ? NANOS_PER_SECOND / rate : 0;
	store_labels_set(&upload->arrival.labels, SPAN(PUSH_NAME_LABEL), span_of(type->kind));
	return stack_text_read(text, !span_is(push->format, "lines"), MAX(profile->period, 1),
			       profile);
}

// The store tells a snapshot by its name.
static void name_as_snapshot(struct profile *profile, struct value_type *type)
{
	struct span name = profile_text(profile, type->type);
	if (sample_kind_of(name) == SAMPLE_SNAPSHOT)
		return;
	span_strip_prefix(&name, "inuse-");
	AUTO_FREE char *snapshot = memory_printf("inuse_%.*s", SPAN_ARG(name));
	type->type = profile_intern(profile, span_of(snapshot));
}

// Returns the columns that it calls cumulative.
static index_vec apply_config(struct upload *upload, const struct json *config,
			      struct profile *profile)
{
	index_vec counters = {0};
	for (uint32_t i = 0; i < profile->sample_types.len; i++) {
		struct value_type *type = &profile->sample_types.items[i];
		const struct json *rules = json_member(config, profile_string(profile, type->type));
		struct span shown = json_text(json_member(rules, "display-name"));
		if (span_starts_with(shown, "mutex_") || span_starts_with(shown, "block_"))
			store_labels_set(&upload->arrival.labels, SPAN(PUSH_NAME_LABEL),
					 shown.data[0] == 'm' ? SPAN("mutex") : SPAN("block"));
		if (span_is(json_text(json_member(rules, "aggregation")), "average"))
			name_as_snapshot(profile, type);
		else if (json_flag(json_member(rules, "cumulative")))
			vec_push(&counters, i);
	}
	return counters;
}

static struct error *subtract_previous(struct upload *upload, struct span bytes,
				       const struct json *config)
{
	struct arrival *arrival = &upload->arrival;
	CLEANUP(profile_destroyp) struct profile *previous = profile_create();
	TRY(push_read(upload->push, &proto_reader, bytes, previous));
	CLEANUP(vec_deinit) index_vec same_counters = apply_config(upload, config, previous);
	if (previous->sample_types.len != arrival->profile->sample_types.len)
		return error_new("its sample types are not those of the profile");
	if (!config)
		delta_find_counters(arrival->profile, &arrival->counters);
	CLEANUP(baseline_deinit) struct baseline baseline = {0};
	CLEANUP(diag_deinit) struct diag unheard = {0};
	TRY(delta_apply_to(&baseline, previous, &arrival->counters, &unheard));
	return delta_apply_to(&baseline, arrival->profile, &arrival->counters, &unheard);
}

static struct error *read_form(struct upload *upload)
{
	enum { PROFILE, PREVIOUS, CONFIG };
	struct form_field fields[] = {{"profile"}, {"prev_profile"}, {"sample_type_config"}};
	struct push *push = upload->push;
	TRY(form_read(push->content_type, push->body, fields, ARRAY_LEN(fields)));
	if (!fields[PROFILE].content.data)
		return error_new("the form has no field named %s", fields[PROFILE].name);
	struct arrival *arrival = &upload->arrival;
	TRY(push_read(push, &proto_reader, fields[PROFILE].content, arrival->profile));

	CLEANUP(json_destroyp) struct json *config = NULL;
	if (fields[CONFIG].content.len > MAX_CONFIG_BYTES)
		return error_new("sample_type_config is longer than %d bytes", MAX_CONFIG_BYTES);
	if (fields[CONFIG].content.len)
		TRY(error_wrap(json_parse(fields[CONFIG].content, &config), "sample_type_config"));
	arrival->counters = apply_config(upload, config, arrival->profile);
	if (fields[PREVIOUS].content.len)
		return error_wrap(subtract_previous(upload, fields[PREVIOUS].content, config),
				  "prev_profile");
	arrival->is_cumulative = arrival->counters.len;
	return NULL;
}

// The form's other field, `labels`, has the labels of single samples, which are left out.
static struct error *read_recording(struct upload *upload)
{
	struct push *push = upload->push;
	struct form_field field = {"jfr"};
	if (push_has_type(push, "multipart/form-data"))
		TRY(form_read(push->content_type, push->body, &field, 1));
	else
		field.content = push->body;
	if (!field.content.data)
		return error_new("the form has no field named %s", field.name);
	return push_read(push, &jfr_reader, field.content, upload->arrival.profile);
}

static struct error *read_body(struct upload *upload)
{
	struct push *push = upload->push;
	struct span format = push->format, body = push->body;
	if (span_is(format, "jfr"))
		return read_recording(upload);
	bool is_pprof = span_is(format, "pprof");
	bool is_text = span_is(format, "folded") || span_is(format, "collapsed") ||
		       span_is(format, "groups") || span_is(format, "lines");
	if (format.len && !is_pprof && !is_text)
		return error_new("format: \"%.*s\" is not one of pprof, jfr, folded, lines",
				 SPAN_ARG(format));
	if (!is_text && push_has_type(push, "multipart/form-data"))
		return read_form(upload);
	if (is_pprof)
		return push_read(push, &proto_reader, body, upload->arrival.profile);
	CLEANUP(blob_deinit) struct blob holder = {0};
	TRY(push_unpack(push, &body, &holder));
	return read_text(upload, body);
}

struct error *upload_read(struct push *push)
{
	CLEANUP(upload_deinit)
	struct upload upload = {push, .arrival = {profile_create()}};
	TRY(error_wrap(read_name(&upload), "name"));
	TRY(read_range(&upload));
	CLEANUP(blob_deinit) struct blob holder = {0};
	TRY(push_decode_body(push, &holder));
	TRY(read_body(&upload));

	bool names_service = store_labels_get(&upload.arrival.labels, SPAN(SERVICE_LABEL)).len;
	store_labels_set(&upload.arrival.labels,
			 names_service ? SPAN("app_name") : SPAN(SERVICE_LABEL), upload.service);
	struct profile *profile = upload.arrival.profile;
	if (profile->time_nanos < EARLIEST_TIME)
		profile->time_nanos = upload.range.from;
	if (profile->duration_nanos <= 0)
		profile->duration_nanos = times_between(upload.range.from, upload.range.until);
	return push->take(push->context, &upload.arrival);
}
