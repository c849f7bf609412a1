#include "ingest/admission.h"

#include "collect/push_protocol.h"
#include "collect/targets.h"
#include "store/batch.h"

enum { MAX_SAMPLE_TYPES = 32, MAX_NAME_BYTES = 8192, MAX_EXPANSION = 4 };

// "Latest" goes by the newest profile, so one from the future would hide all others.
#define MAX_LEAD_NANOS (600 * NANOS_PER_SECOND)

// Durations are added up in 64 bits.
#define MAX_DURATION_NANOS (INT64_C(366) * 86400 * NANOS_PER_SECOND)

static void set_if_missing(store_labels *labels, const char *key, struct span value)
{
	if (!store_labels_get(labels, span_of(key)).len)
		store_labels_set(labels, span_of(key), value);
}

void admission_settle_labels(struct arrival *arrival, struct span sender)
{
	store_labels *labels = &arrival->labels;
	// These two have the same sample types. Without a duration, only the prefix tells the store
	// that they do not count from the program's start.
	struct span name = store_labels_get(labels, SPAN(PUSH_NAME_LABEL));
	bool lasts = arrival->profile->duration_nanos > 0;
	if (span_is(name, "mutex"))
		set_if_missing(labels, KIND_LABEL, span_of(lasts ? "mutex" : "delta_mutex"));
	if (span_is(name, "block"))
		set_if_missing(labels, KIND_LABEL, span_of(lasts ? "block" : "delta_block"));

	// Replicas often send the same labels. As one series, their snapshots would not add up.
	set_if_missing(labels, INSTANCE_LABEL, store_labels_get(labels, SPAN("__session_id__")));
	set_if_missing(labels, INSTANCE_LABEL, sender);

	size_t kept = 0;
	vec_for_each (label, labels)
		if (!span_starts_with(label->key, "__"))
			labels->items[kept++] = *label;
	labels->len = kept;
}

static uint64_t length(const struct profile *profile, str_id text)
{
	return profile_text(profile, text).len;
}

// A store writes each text out wherever it is used, so a small profile can be a huge one there.
static uint64_t stored_size(const struct profile *profile)
{
	uint64_t size = 0;
	vec_for_each (line, &profile->lines) {
		const struct function *function = &profile->functions.items[line->function];
		size += length(profile, function->name) + length(profile, function->system_name) +
			length(profile, function->file);
	}
	vec_for_each (label, &profile->labels)
		size += length(profile, label->key) + length(profile, label->text) +
			length(profile, label->unit);
	vec_for_each (mapping, &profile->mappings)
		size += length(profile, mapping->file) + length(profile, mapping->build_id);
	vec_for_each (comment, &profile->comments)
		size += length(profile, *comment);
	vec_for_each (sample, &profile->samples)
		size += sample->depth * sizeof(uint64_t);
	return size;
}

static uint64_t name_size(const struct arrival *arrival)
{
	uint64_t size = 0;
	vec_for_each (label, &arrival->labels)
		size += label->key.len + label->value.len;
	vec_for_each (type, &arrival->profile->sample_types)
		size += length(arrival->profile, type->type) + length(arrival->profile, type->unit);
	return size;
}

struct error *admission_check(struct push *push, const struct arrival *arrival,
			      uint64_t *stored_bytes)
{
	const struct profile *profile = arrival->profile;
	if (profile->sample_types.len > MAX_SAMPLE_TYPES)
		return error_new("it has more than %d sample types", MAX_SAMPLE_TYPES);
	uint64_t names = name_size(arrival);
	if (names > MAX_NAME_BYTES)
		return error_new("its labels and sample types take more than %d bytes",
				 MAX_NAME_BYTES);
	if (profile->time_nanos < 0 || profile->time_nanos > push->now + MAX_LEAD_NANOS) {
		CLEANUP(buffer_deinit) struct buffer time = {0};
		times_print(&time, profile->time_nanos);
		return error_new("its time, %s, lies %s; is a clock wrong?", buffer_string(&time),
				 profile->time_nanos < 0 ? "before 1970" : "in the future");
	}
	if (profile->duration_nanos < 0 || profile->duration_nanos > MAX_DURATION_NANOS)
		return error_new("its duration is negative, or longer than a year");
	TRY(batch_check(profile));
	*stored_bytes += stored_size(profile) + names * profile->sample_types.len;
	return *stored_bytes / MAX_EXPANSION > push->max_bytes ? push_too_large(push) : NULL;
}
