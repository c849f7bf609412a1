// collect/parcel.h: a profile with its labels and id, as one run of bytes that can wait in memory
// or in a file until the store takes it.
#pragma once

#include "store/batch.h"

typedef VEC(struct buffer) parcel_vec;

void parcel_vec_deinit(parcel_vec *parcels);

void parcel_pack(const struct profile *profile, const store_labels *labels, struct hash128 id,
		 struct buffer *parcel);

struct error *parcel_add_to_batch(struct span parcel, struct store_batch *batch);
