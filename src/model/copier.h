// model/copier.h: copies chosen samples to another profile, with only what they refer to.
#pragma once

#include "model/builder.h"
#include "model/labels.h"

struct copier {
	const struct profile *from;
	struct builder to;
	// By index in `from`: that in `to`, or NO_INDEX until it is copied.
	uint32_t *strings, *mappings, *functions, *locations, *label_sets, *samples;
	struct number_map holders_from, holders_to; // Indexes of the holders' stacks.
	index_vec stack;
	label_vec labels;
	VEC(struct line) lines;
};

// `to` is empty. It gets the header, the axis and all mappings, which keep their indexes.
void copier_init(struct copier *copier, const struct profile *from, struct profile *to);
// The same, but it gets only the mappings that are needed.
void copier_init_sparse(struct copier *copier, const struct profile *from, struct profile *to);
void copier_deinit(struct copier *copier);

// These return the new index, and copy a thing only the first time.
str_id copier_string(struct copier *copier, str_id id);
uint32_t copier_mapping(struct copier *copier, uint32_t index);
uint32_t copier_location(struct copier *copier, uint32_t index);
uint32_t copier_sample(struct copier *copier, uint32_t index);

// Copies the samples that have a value other than 0, and their intervals.
void copier_add_weighty(struct copier *copier);
