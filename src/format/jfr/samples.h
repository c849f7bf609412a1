// format/jfr/samples.h: the sample that an event adds to, and its labels. Samples share the frames
// of their stack, which a builder would copy for each thread, class and lock.
#pragma once

#include "format/jfr/constants.h"
#include "format/jfr/survey.h"

// All that tells one sample from another.
struct jfr_origin {
	uint32_t stack;
	enum jfr_event event;
	enum jfr_state state;
	str_id class_name;
	struct jfr_thread thread, holder;
	uint64_t lock_address;
};

// All zeros is empty.
struct jfr_samples {
	struct hash_index index;
	VEC(struct jfr_origin) origins; // Beside the profile's samples.
};

void jfr_samples_deinit(struct jfr_samples *samples);

// For at most HASH_BATCH origins. A new sample is added to the constants' profile, with values of
// 0.
void jfr_samples_find(struct jfr_samples *samples, struct jfr_constants *constants,
		      const struct jfr_origin *origins, size_t count, uint32_t *indexes_out);
