// model/builder.h: fills a profile so that equal things are held once, in order of first use.
// It knows only what was added through it. Memory grows with distinct stacks, not with samples.
#pragma once

#include "base/error.h"
#include "model/profile.h"

// Start from {.profile = profile}. The profile stays the caller's.
struct builder {
	struct profile *profile;
	struct hash_index functions, locations, samples;
};

void builder_deinit(struct builder *builder);

// These return the index of an equal item, which is added if there is none. Ids are ignored.
uint32_t builder_function(struct builder *builder, struct function function);
uint32_t builder_location(struct builder *builder, struct location location,
			  const struct line *lines, size_t line_count);

// The location of a frame that is known by name and has no address. `file` may be empty.
// The name is also its system name, so it will be demangled.
uint32_t builder_named_frame(struct builder *builder, struct span name, struct span file,
			     int64_t line_number);

// The sample with this stack (leaf first) and these labels. A new one has values of 0.
uint32_t builder_sample(struct builder *builder, const uint32_t *stack, size_t depth,
			uint32_t label_set);

// Adds one value per sample type to a sample. A sum beyond 64 bits is an error.
struct error *builder_add_values(struct builder *builder, uint32_t sample, const int64_t *values);

static inline struct error *builder_add(struct builder *builder, const uint32_t *stack,
					size_t depth, uint32_t label_set, const int64_t *values)
{
	return builder_add_values(builder, builder_sample(builder, stack, depth, label_set),
				  values);
}
