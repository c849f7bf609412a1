#include "format/jfr/samples.h"

#include <inttypes.h>

#include "model/labels.h"

void jfr_samples_deinit(struct jfr_samples *samples)
{
	hash_index_deinit(&samples->index);
	vec_deinit(&samples->origins);
}

static str_id lock_of(struct profile *profile, const struct jfr_origin *origin)
{
	if (!jfr_event_is_wait(origin->event) || !origin->class_name)
		return 0;
	CLEANUP(buffer_deinit) struct buffer lock = {0};
	buffer_add(&lock, profile_text(profile, origin->class_name));
	if (origin->lock_address)
		buffer_printf(&lock, "@%" PRIx64, origin->lock_address);
	return profile_intern(profile, buffer_span(&lock));
}

static uint32_t label_set_of(struct profile *profile, const struct jfr_origin *origin)
{
	static const char *const states[] = {[JFR_STATE_UNKNOWN] = "",
					     [JFR_STATE_RUNNING] = "running",
					     [JFR_STATE_BLOCKED] = "blocked"};
	const struct {
		const char *key;
		str_id text;
		int64_t number;
	} given[] = {
		{"event", profile_intern(profile, span_of(jfr_event_names[origin->event]))},
		{"state", profile_intern(profile, span_of(states[origin->state]))},
		{"thread", origin->thread.name},
		{"tid", .number = origin->thread.tid},
		{"class", origin->class_name},
		{LOCK_LABEL_KEY, lock_of(profile, origin)},
		{HOLDER_LABEL_KEY, origin->holder.name},
		{HOLDER_TID_LABEL_KEY, .number = origin->holder.tid},
	};
	struct label labels[ARRAY_LEN(given)];
	size_t count = 0;
	for (size_t i = 0; i < ARRAY_LEN(given); i++)
		if (given[i].text || given[i].number)
			labels[count++] =
				(struct label){profile_intern(profile, span_of(given[i].key)),
					       given[i].text, .number = given[i].number};
	return labels_intern(profile, labels, count);
}

static bool are_equal(const struct jfr_origin *a, const struct jfr_origin *b)
{
	return a->stack == b->stack && a->event == b->event && a->state == b->state &&
	       a->class_name == b->class_name && a->lock_address == b->lock_address &&
	       a->thread.name == b->thread.name && a->thread.tid == b->thread.tid &&
	       a->holder.name == b->holder.name && a->holder.tid == b->holder.tid;
}

static uint64_t hash_origin(const struct jfr_origin *origin)
{
	const uint64_t parts[] = {number_pair(origin->stack, origin->class_name),
				  number_pair(origin->thread.name, origin->holder.name),
				  number_pair(origin->event, origin->state),
				  (uint64_t)origin->thread.tid,
				  (uint64_t)origin->holder.tid,
				  origin->lock_address};
	return hash_bytes(parts, sizeof(parts));
}

static uint32_t intern_sample(struct jfr_samples *samples, struct jfr_constants *constants,
			      const struct jfr_origin *origin, uint64_t hash)
{
	struct hash_probe probe = hash_index_probe(&samples->index, hash);
	for (uint32_t i; hash_index_next(&samples->index, &probe, &i);)
		if (are_equal(&samples->origins.items[i], origin))
			return i;

	struct profile *profile = constants->builder.profile;
	uint32_t index = (uint32_t)profile->samples.len;
	struct sample sample = constants->stacks.items[origin->stack];
	sample.label_set = label_set_of(profile, origin);
	hash_index_insert(&samples->index, &probe, index);
	vec_push(&samples->origins, *origin);
	vec_push(&profile->samples, sample);
	for (size_t i = 0; i < profile->sample_types.len; i++)
		vec_push(&profile->values, 0);
	return index;
}

static void prefetch_item(const void *items, size_t index, size_t size)
{
	for (size_t at = 0; at < size; at += CACHE_LINE_BYTES)
		prefetch_at(items, index * size + at);
	prefetch_at(items, index * size + size - 1);
}

void jfr_samples_find(struct jfr_samples *samples, struct jfr_constants *constants,
		      const struct jfr_origin *origins, size_t count, uint32_t *indexes_out)
{
	const struct profile *profile = constants->builder.profile;
	uint64_t hashes[HASH_BATCH] = {0};
	for (size_t i = 0; i < count; i++) {
		hashes[i] = hash_origin(&origins[i]);
		hash_index_prefetch(&samples->index, hashes[i]);
	}
	for (size_t i = 0; i < count; i++) {
		uint32_t guess = hash_index_guess(&samples->index, hashes[i]);
		if (guess == NO_INDEX)
			continue;
		prefetch_item(samples->origins.items, guess, sizeof(*origins));
		prefetch_item(profile->values.items, guess,
			      profile->sample_types.len * sizeof(int64_t));
	}
	for (size_t i = 0; i < count; i++)
		indexes_out[i] = intern_sample(samples, constants, &origins[i], hashes[i]);
}
