#include "format/legacy/address_stacks.h"

#include "format/text/lines.h"

void address_stacks_deinit(struct address_stacks *stacks)
{
	number_map_deinit(&stacks->location_by_address);
	vec_deinit(&stacks->stack);
}

void address_stacks_push(struct address_stacks *stacks, uint64_t address)
{
	if (stacks->returns == RETURNS_ALL ||
	    (stacks->returns == RETURNS_ALL_BUT_LEAF && stacks->stack.len))
		address--;
	uint32_t next = (uint32_t)stacks->profile->locations.len;
	uint32_t location = number_map_intern(&stacks->location_by_address, address, next);
	if (location == next)
		profile_add_location(stacks->profile,
				     (struct location){.address = address, .mapping = NO_INDEX},
				     NULL, 0);
	vec_push(&stacks->stack, location);
}

struct error *address_stacks_push_text(struct address_stacks *stacks, struct span text)
{
	while (text.len > 2) {
		if (text.data[0] != '0' || text.data[1] != 'x' || !char_is_hex(text.data[2])) {
			text = span_skip(text, 1);
			continue;
		}
		text = span_skip(text, 2);
		uint64_t address;
		if (!span_take_u64(&text, 16, &address))
			return error_new("an address overflows 64 bits");
		address_stacks_push(stacks, address);
	}
	return NULL;
}

static bool is_in_address_list(char c)
{
	return char_is_hex(c) || c == 'x' || char_is_space(c);
}

struct error *address_stacks_push_list(struct address_stacks *stacks, struct span text)
{
	return address_stacks_push_text(stacks, token_take_while(&text, is_in_address_list));
}

void address_stacks_add_sample(struct address_stacks *stacks, uint32_t label_set,
			       const int64_t *values)
{
	profile_add_sample(stacks->profile, stacks->stack.items, stacks->stack.len, label_set,
			   values);
	stacks->stack.len = 0;
}

struct label address_stacks_size_label(struct address_stacks *stacks, int64_t bytes)
{
	return (struct label){.key = profile_intern(stacks->profile, SPAN("bytes")),
			      .number = bytes};
}

void address_stacks_drop_repeated_leaves(struct address_stacks *stacks)
{
	const struct location *locations = stacks->profile->locations.items;
	vec_for_each (sample, &stacks->profile->samples) {
		uint32_t *stack = profile_stack(stacks->profile, sample);
		if (sample->depth < 2 ||
		    locations[stack[0]].address != locations[stack[1]].address + 1)
			continue;
		stack[1] = stack[0];
		sample->first_frame++;
		sample->depth--;
	}
}
