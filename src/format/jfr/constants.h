// format/jfr/constants.h: the stacks, threads and classes of a recording, in a profile's terms.
// Each is worked out when an event first refers to it.
#pragma once

#include "format/jfr/chunk.h"
#include "model/builder.h"

struct jfr_thread {
	str_id name; // 0 if there is no such thread.
	int64_t tid; // 0 for a virtual thread.
};

// Start from {.builder = {profile}}.
struct jfr_constants {
	struct builder builder;
	VEC(struct sample) stacks; // Each once, with their frames in the profile and no labels.
	struct hash_index stack_index;
	VEC(struct jfr_thread) threads;

	// Of the current chunk, by key.
	const struct jfr_chunk *chunk;
	struct number_map stack_by_key, function_by_key, thread_by_key, class_by_key;
	struct number_map is_inlined_by_key, state_by_key;

	// Room to work in.
	VEC(struct line) lines;
	struct buffer owner, member, text;
};

void jfr_constants_deinit(struct jfr_constants *constants);

// Comes before the events of each chunk, which must outlive them.
void jfr_constants_enter(struct jfr_constants *constants, const struct jfr_chunk *chunk);

// An index into `stacks`. An event without a stack has the one frame "[unknown]".
uint32_t jfr_constants_stack(struct jfr_constants *constants, const struct jfr_record *event);

// Starts loading what jfr_constants_stack() will need.
static inline void jfr_constants_expect(const struct jfr_constants *constants,
					const struct jfr_record *event)
{
	const struct number_map *known = &constants->stack_by_key;
	prefetch_at(known->slots, (hash_mix(0, (uint64_t)event->values[JFR_STACK]) & known->mask) *
					  sizeof(*known->slots));
}

struct jfr_thread jfr_constants_thread(struct jfr_constants *constants,
				       const struct jfr_record *event, enum jfr_name field);

// As Java source spells it, such as "byte[]", or 0.
str_id jfr_constants_class(struct jfr_constants *constants, const struct jfr_record *event);

enum jfr_state { JFR_STATE_UNKNOWN, JFR_STATE_RUNNING, JFR_STATE_BLOCKED };

enum jfr_state jfr_constants_state(struct jfr_constants *constants, const struct jfr_record *event);
