// format/sample_queue.h: hands samples to a builder in batches, which hides its misses of the
// cache.
#pragma once

#include "model/builder.h"

enum { SAMPLE_QUEUE_VALUES = 2 };

// All zeros is empty.
struct sample_queue {
	size_t count;
	struct sample samples[HASH_BATCH];
	int64_t values[HASH_BATCH][SAMPLE_QUEUE_VALUES];
	index_vec frames;
};

static inline void sample_queue_deinit(struct sample_queue *queue)
{
	vec_deinit(&queue->frames);
}

// Growing in small pages would take a tenth of the time that a large text does. Room that is not
// used takes no memory.
static inline void sample_queue_expect_text(struct profile *profile, size_t text_len)
{
	enum { TEXT_PER_FRAME = 50, MOST_FRAMES = 2 << 20 };
	vec_reserve(&profile->frames, MIN(text_len / TEXT_PER_FRAME, MOST_FRAMES));
}

// Only after this has the profile all that was added.
static inline struct error *sample_queue_flush(struct sample_queue *queue, struct builder *builder)
{
	uint32_t indexes[HASH_BATCH];
	size_t count = queue->count;
	vec_reserve(&queue->frames, 1); // Even empty stacks need a place.
	builder_samples(builder, queue->samples, queue->frames.items, count, indexes);
	queue->count = queue->frames.len = 0;
	for (size_t i = 0; i < count; i++)
		TRY(builder_add_values(builder, indexes[i], queue->values[i]));
	return NULL;
}

// As builder_add(), but an error may be that of an earlier sample.
static inline struct error *sample_queue_add(struct sample_queue *queue, struct builder *builder,
					     const index_vec *stack, uint32_t label_set,
					     const int64_t values[SAMPLE_QUEUE_VALUES])
{
	queue->samples[queue->count] =
		(struct sample){queue->frames.len, (uint32_t)stack->len, label_set};
	memcpy(queue->values[queue->count], values, sizeof(queue->values[0]));
	vec_append(&queue->frames, stack->items, stack->len);
	return ++queue->count == HASH_BATCH ? sample_queue_flush(queue, builder) : NULL;
}
