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

// The same in two steps, of which the first reads no string. It returns the sample type whose sum
// overflows, or NO_INDEX.
uint32_t builder_sum_values(struct builder *builder, uint32_t sample, const int64_t *values);
struct error *builder_overflow_error(const struct builder *builder, uint32_t type);

static inline struct error *builder_add(struct builder *builder, const uint32_t *stack,
					size_t depth, uint32_t label_set, const int64_t *values)
{
	return builder_add_values(builder, builder_sample(builder, stack, depth, label_set),
				  values);
}

// The same in batches of at most HASH_BATCH, which is faster when the profile outgrows the cache.

// These only look, and give NO_INDEX for what is not there. The locations' lines are in `lines`.
void builder_find_functions(const struct builder *builder, const struct function *functions,
			    size_t count, uint32_t *indexes_out);
void builder_find_locations(const struct builder *builder, const struct location *locations,
			    const struct line *lines, size_t count, uint32_t *indexes_out);

// The samples' stacks are in `frames`.
void builder_samples(struct builder *builder, const struct sample *samples, const uint32_t *frames,
		     size_t count, uint32_t *indexes_out);

// Speeds up a builder_location() that follows soon. Its first line is an index of `lines`.
void builder_prefetch_location(const struct builder *builder, const struct location *location,
			       const struct line *lines);
