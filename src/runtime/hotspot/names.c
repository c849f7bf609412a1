#include "runtime/hotspot/names.h"

void frame_names_deinit(struct frame_names *names)
{
	arena_deinit(&names->texts);
	vec_deinit(&names->functions);
	hash_index_deinit(&names->function_index);
	vec_deinit(&names->frames);
	hash_index_deinit(&names->frame_index);
}

uint32_t frame_names_function(struct frame_names *names, struct span name, struct span file,
			      uint32_t start_line)
{
	struct hash_probe probe = hash_index_probe(
		&names->function_index, hash_mix(hash_bytes(name.data, name.len), start_line));
	for (uint32_t i; hash_index_next(&names->function_index, &probe, &i);) {
		const struct script_line *known = &names->functions.items[i];
		if (span_equal(known->function, name) && span_equal(known->file, file) &&
		    known->start_line == start_line)
			return i;
	}
	uint32_t index = (uint32_t)names->functions.len;
	hash_index_insert(&names->function_index, &probe, index);
	vec_push(&names->functions,
		 (struct script_line){arena_copy(&names->texts, name),
				      arena_copy(&names->texts, file), .start_line = start_line});
	return index;
}

uint32_t frame_names_key(struct frame_names *names, struct named_frame frame)
{
	struct hash_probe probe =
		hash_index_probe(&names->frame_index, hash_bytes(&frame, sizeof(frame)));
	for (uint32_t i; hash_index_next(&names->frame_index, &probe, &i);)
		if (memcmp(&names->frames.items[i], &frame, sizeof(frame)) == 0)
			return i;
	uint32_t key = (uint32_t)names->frames.len;
	hash_index_insert(&names->frame_index, &probe, key);
	vec_push(&names->frames, frame);
	return key;
}

uint32_t frame_names_stub(struct frame_names *names, struct span name)
{
	uint32_t function = frame_names_function(names, name, SPAN(""), 0);
	return frame_names_key(names, (struct named_frame){function, .caller = NO_INDEX});
}

struct span frame_names_innermost(const struct frame_names *names, uint32_t key)
{
	return names->functions.items[names->frames.items[key].function].function;
}

void frame_names_lines(const struct frame_names *names, uint32_t key, script_line_vec *lines)
{
	for (; key != NO_INDEX; key = names->frames.items[key].caller) {
		vec_push(lines, names->functions.items[names->frames.items[key].function]);
		vec_last(lines).number = names->frames.items[key].line;
	}
}
