// collect/packed_profile.h: a profile with its labels and id, as one run of bytes that can wait in
// memory or in a file until the store takes it.
#pragma once

#include "store/batch.h"

typedef VEC(struct buffer) packed_profile_vec;

void packed_profile_vec_deinit(packed_profile_vec *profiles);

void packed_profile_pack(const struct profile *profile, const store_labels *labels,
			 struct hash128 id, struct buffer *packed);

// All zeros is empty.
struct unpacked_profile {
	struct hash128 id;
	store_labels labels;
	struct span proto; // It borrows from the packed bytes.
	struct arena texts;
};

void unpacked_profile_deinit(struct unpacked_profile *unpacked);

struct error *packed_profile_unpack(struct span packed, struct unpacked_profile *unpacked);

struct error *packed_profile_add_to_batch(struct span packed, struct store_batch *batch);
