// transform/merge/translation.h: finds the strings, mappings, functions, locations and labels of
// one input in a sum of profiles, and adds those that are new.
#pragma once

#include "model/builder.h"
#include "model/labels.h"

// The sum so far, and how to find things in it.
struct sum_index {
	struct builder builder;
	struct hash_index mappings;
	struct number_map holder_stacks;
};

// Where the parts of one input are in the sum. Each is translated when it is first needed.
struct translation {
	struct sum_index *index;
	const struct profile *input;
	struct profile *sum;
	uint32_t *strings; // NULL if both have the same table.
	uint32_t *mappings, *functions, *locations, *label_sets;
	uint32_t *samples; // NULL unless the times are kept.
	VEC(struct line) lines;
	label_vec labels;
	struct number_map holder_stacks;
};

void translation_deinit(struct translation *to);

str_id translate_string(struct translation *to, str_id id);
struct value_type translate_type(struct translation *to, struct value_type type);
void translate_mapping(struct translation *to, uint32_t index);
uint32_t translate_label_set(struct translation *to, uint32_t set);

// Replaces the input's locations at these places of `frames` by the sum's.
void translate_frames(struct translation *to, uint32_t *frames, const index_vec *places);

// All at once, since that is faster than as they are needed.
void translate_function_names(struct translation *to);

// Most of an input is in the sum already. Finding that in batches is fast, and since it adds
// nothing, the rest is still numbered by first use.
void translate_known_parts(struct translation *to);
