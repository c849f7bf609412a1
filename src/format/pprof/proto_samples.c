#include "format/pprof/proto_samples.h"

#include "codec/packed_ids.h"
#include "codec/protobuf.h"
#include "format/pprof/proto_fields.h"

struct batch_decoder {
	struct profile *profile;
	struct sample_batch *batch;
	enum cpu_level level;
	uint32_t max_id;
	size_t types;
	index_vec frames;
};

void proto_samples_deinit(struct proto_samples *samples)
{
	vec_for_each (batch, &samples->batches)
		vec_deinit(&batch->labels);
	vec_deinit(&samples->batches);
}

void proto_samples_begin(struct proto_samples *samples, struct profile *profile, struct span input,
			 struct location_ids ids, size_t types)
{
	samples->profile = profile;
	samples->input = input;
	samples->ids = ids;
	samples->frame_count = 0;
	samples->types = types;
	// Each value and each frame takes a byte at least. Memory that is not used is never
	// touched.
	samples->has_given_up = types == 0 || samples->count > samples->bytes / types;
	if (samples->has_given_up)
		return;
	vec_reserve(&profile->samples, samples->count);
	vec_reserve(&profile->values, samples->count * types);
	vec_reserve(&profile->frames, samples->bytes);
}

static bool decode_frames(struct batch_decoder *decoder, const struct field *field)
{
	index_vec *frames = &decoder->frames;
	vec_reserve(frames, field->bytes.len + PACKED_IDS_SLACK);
	if (field->type != WIRE_BYTES) {
		frames->items[frames->len++] = (uint32_t)field->value - 1;
		return field->type == WIRE_VARINT && field->value - 1 < decoder->max_id;
	}
	uint32_t *end = packed_ids_decode(decoder->level, field->bytes, decoder->max_id,
					  frames->items + frames->len);
	frames->len = end ? (size_t)(end - frames->items) : 0;
	return end != NULL;
}

// Returns where the next value goes, or NULL.
static int64_t *decode_values(const struct field *field, int64_t *value, const int64_t *end)
{
	if (field->type == WIRE_VARINT && value < end) {
		*value = (int64_t)field->value;
		return value + 1;
	}
	struct cursor packed = cursor_over(field->bytes);
	while (cursor_left(&packed) && value < end)
		*value++ = (int64_t)cursor_varint(&packed);
	return field->type == WIRE_BYTES && !cursor_left(&packed) && !packed.fault ? value : NULL;
}

static bool decode_sample(struct batch_decoder *decoder, struct span message, size_t index)
{
	struct profile *profile = decoder->profile;
	size_t first_frame = decoder->frames.len;
	int64_t *value = profile->values.items + index * decoder->types,
		*values_end = value + decoder->types;
	struct span labels = {0};
	struct cursor cur = cursor_over(message);
	size_t offset = 0;
	prefetch_at(message.data, 16 * CACHE_LINE_BYTES);
	prefetch_at(message.data, 17 * CACHE_LINE_BYTES);
	for (struct field field; protobuf_next(&cur, &field); offset = cursor_offset(&cur)) {
		if (field.number == SAMPLE_LOCATION && !decode_frames(decoder, &field))
			return false;
		if (field.number == SAMPLE_VALUE &&
		    !(value = decode_values(&field, value, values_end)))
			return false;
		if (field.number == SAMPLE_LABEL && !labels.len)
			labels = span_skip(message, offset);
	}
	if (labels.len)
		vec_push(&decoder->batch->labels, {index, labels});
	profile->samples.items[index] =
		(struct sample){first_frame, (uint32_t)(decoder->frames.len - first_frame)};
	return !cur.fault && value == values_end;
}

static bool look_up(const uint32_t *indexes, index_vec frames)
{
	uint32_t all_bits = 0;
#pragma GCC unroll 8
	for (size_t i = 0; i < frames.len; i++)
		all_bits |= frames.items[i] = indexes[frames.items[i]];
	return all_bits != NO_INDEX; // No index has the top bit.
}

void proto_samples_decode(struct proto_samples *samples, size_t index)
{
	struct profile *profile = samples->profile;
	struct sample_batch *batch = &samples->batches.items[index];
	size_t beyond = (size_t)(samples->input.data + samples->input.len - batch->fields.data) -
			batch->fields.len;
	struct batch_decoder decoder = {
		.profile = profile,
		.batch = batch,
		.level = beyond < PACKED_IDS_SLACK ? CPU_PORTABLE : cpu_level(),
		.max_id = (uint32_t)MIN(samples->ids.highest, UINT32_MAX),
		.types = samples->types,
	};
	vec_reserve(&decoder.frames, MIN(batch->fields.len, samples->bytes) + PACKED_IDS_SLACK);

	batch->labels.len = 0;
	bool is_sound = !samples->has_given_up;
	size_t next = batch->first_sample;
	struct cursor cur = cursor_over(batch->fields);
	for (struct field field; is_sound && protobuf_next(&cur, &field);)
		if (field.number == PROFILE_SAMPLE)
			is_sound = decode_sample(&decoder, field.bytes, next++);

	if (is_sound && (!samples->ids.indexes || look_up(samples->ids.indexes, decoder.frames))) {
		// The batches' frames lie in the order in which they were done. Nothing depends on
		// it.
		size_t first = atomic_fetch_add(&samples->frame_count, decoder.frames.len);
		memcpy(profile->frames.items + first, decoder.frames.items,
		       decoder.frames.len * sizeof(uint32_t));
		for (size_t i = batch->first_sample; i < next; i++)
			profile->samples.items[i].first_frame += first;
	} else {
		samples->has_given_up = true;
	}
	vec_deinit(&decoder.frames);
}

bool proto_samples_end(struct proto_samples *samples)
{
	struct profile *profile = samples->profile;
	if (samples->has_given_up || samples->count == 0)
		return false;
	profile->samples.len = samples->count;
	profile->values.len = samples->count * samples->types;
	profile->frames.len = samples->frame_count;
	profile->frames.cap = profile->frames.len + 1;
	profile->frames.items =
		memory_resize(profile->frames.items, profile->frames.cap, sizeof(uint32_t));
	return true;
}
