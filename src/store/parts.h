// store/parts.h: the pieces of a profile that a store keeps once, each under the hash of its bytes:
// frames, the label sets of samples, and headers. The bytes are part of the store's format.
#pragma once

#include "base/buffer.h"
#include "model/builder.h"
#include "model/labels.h"

// The key of a part, stack, series or mapping. It is never 0, which stands for none.
uint64_t parts_key(struct span bytes);

// The same in every process that maps this piece of this file, wherever it lies.
uint64_t parts_mapping_key(const struct profile *profile, const struct mapping *mapping);

// `mapping_keys` has the key of each of the profile's mappings.
void parts_write_frame(const struct profile *profile, const struct location *location,
		       const uint64_t *mapping_keys, struct buffer *out);
void parts_write_labels(const struct profile *profile, uint32_t label_set, struct buffer *out);

// The mappings, and all else that belongs to no sample, but for the time and the duration.
void parts_write_header(const struct profile *profile, struct buffer *out);

struct stored_frame {
	uint64_t mapping_key;
	uint64_t address; // From the start of the mapping, if it has one.
	bool is_folded;
	VEC(struct line) lines;
};

// The readers return false for damaged bytes. This one reuses the frame's vector.
bool parts_read_frame(struct span bytes, struct builder *builder, struct stored_frame *frame);

// Appends to `labels`.
bool parts_read_labels(struct span bytes, struct profile *profile, label_vec *labels);

// Fills in an empty profile.
bool parts_read_header(struct span bytes, struct profile *profile);
