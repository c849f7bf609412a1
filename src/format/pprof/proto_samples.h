// format/pprof/proto_samples.h: the fast way to decode samples, in batches that any thread can
// take. It needs the locations to have small ids. It gives up at anything unusual, and
// read_sample() in proto_read.c, which it must agree with, then starts over.
#pragma once

#include <stdatomic.h>

#include "model/profile.h"

// The labels of a sample, which need the string table: its fields from the first label on.
struct pending_labels {
	size_t sample;
	struct span fields;
};

// Consecutive fields of the profile. Those that are no samples are passed over.
struct sample_batch {
	struct span fields;
	size_t first_sample;
	VEC(struct pending_labels) labels;
};

struct location_ids {
	size_t highest;
	const uint32_t *indexes; // By id less 1, or NULL if the ids count from 1.
};

// All zeros is empty.
struct proto_samples {
	VEC(struct sample_batch) batches;
	size_t count, bytes;

	struct profile *profile;
	struct span input;
	struct location_ids ids;
	size_t types;
	atomic_size_t frame_count;
	atomic_bool has_given_up;
};

void proto_samples_deinit(struct proto_samples *samples);

// Call this for each sample in order, with its whole field.
static inline void proto_samples_note(struct proto_samples *samples, struct span field)
{
	enum { BATCH_BYTES = 64 << 10 }; // So that its frames stay in the cache.
	if (!samples->batches.len || vec_last(&samples->batches).fields.len > BATCH_BYTES)
		vec_push(&samples->batches, {field, samples->count});
	struct span *fields = &vec_last(&samples->batches).fields;
	fields->len = (size_t)(field.data + field.len - fields->data);
	samples->count++;
	samples->bytes += field.len;
}

// Makes room in the profile. It may be called again, for another try.
void proto_samples_begin(struct proto_samples *samples, struct profile *profile, struct span input,
			 struct location_ids ids, size_t types);

// Several threads may decode a batch each, while another fills the profile's other arrays.
void proto_samples_decode(struct proto_samples *samples, size_t index);

// Returns whether the profile now has all its samples, without their labels.
bool proto_samples_end(struct proto_samples *samples);
