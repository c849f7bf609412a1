// model/holder_stacks.h: what the holders of locks were doing while others waited.
//
// A waiter's sample has a key in HOLDER_STACK_LABEL_KEY, which leads to the frames that -blame puts
// below its own. Equal keys mean equal frames in any profile, so labels need no translation, and a
// filter that drops the holder's own samples loses nothing.
#pragma once

#include "base/buffer.h"
#include "model/labels.h"

#define HELD_BY_PREFIX "[held by "

// A chain of holders is cut after so many.
enum { MAX_HOLDER_CHAIN = 64 };

// `index` starts as all zeros, and serves one profile. NULL for a key that the profile lacks.
const struct holder_stack *holder_stacks_find(const struct profile *profile,
					      struct number_map *index, int64_t key);

// Likewise for the key among these labels, if there is one.
const struct holder_stack *holder_stacks_of(const struct profile *profile, struct number_map *index,
					    struct label_list labels);

static inline uint32_t *holder_stacks_frames(const struct profile *profile,
					     const struct holder_stack *stack)
{
	return stack->depth ? profile->holder_frames.items + stack->first_frame : NULL;
}

// The frames must not point into the profile.
void holder_stacks_add(struct profile *profile, int64_t key, const uint32_t *frames, size_t depth);

// The name of the frame that stands between a waiter and this holder.
str_id holder_stacks_frame_name(struct profile *profile, str_id holder);
