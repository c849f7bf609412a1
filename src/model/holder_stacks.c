#include "model/holder_stacks.h"

const struct holder_stack *holder_stacks_find(const struct profile *profile,
					      struct number_map *index, int64_t key)
{
	const struct holder_stack *stacks = profile->holder_stacks.items;
	for (size_t i = index->count; i < profile->holder_stacks.len; i++)
		number_map_intern(index, (uint64_t)stacks[i].key, (uint32_t)i);
	uint32_t found = number_map_get(index, (uint64_t)key);
	return found == NO_INDEX ? NULL : &stacks[found];
}

const struct holder_stack *holder_stacks_of(const struct profile *profile, struct number_map *index,
					    struct label_list labels)
{
	if (!profile->holder_stacks.len)
		return NULL;
	const struct label *label = labels_find_number(
		labels, strtab_find(profile->strings, SPAN(HOLDER_STACK_LABEL_KEY)));
	return label ? holder_stacks_find(profile, index, label->number) : NULL;
}

void holder_stacks_add(struct profile *profile, int64_t key, const uint32_t *frames, size_t depth)
{
	vec_push(&profile->holder_stacks, {key, profile->holder_frames.len, (uint32_t)depth});
	vec_append(&profile->holder_frames, frames, depth);
}

str_id holder_stacks_frame_name(struct profile *profile, str_id holder)
{
	CLEANUP(buffer_deinit) struct buffer name = {0};
	buffer_add_string(&name, HELD_BY_PREFIX);
	buffer_add(&name, profile_text(profile, holder));
	buffer_add_char(&name, ']');
	return profile_intern(profile, buffer_span(&name));
}
