#include "transform/merge/translation.h"

#include "model/holder_stacks.h"

enum { PAGE_BYTES = 4096 };

void translation_deinit(struct translation *to)
{
	free(to->strings);
	free(to->mappings);
	free(to->functions);
	free(to->locations);
	free(to->label_sets);
	free(to->samples);
	vec_deinit(&to->lines);
	vec_deinit(&to->labels);
	number_map_deinit(&to->holder_stacks);
}

str_id translate_string(struct translation *to, str_id id)
{
	if (!to->strings)
		return id;
	if (to->strings[id] == NO_INDEX)
		to->strings[id] = profile_intern(to->sum, profile_text(to->input, id));
	return to->strings[id];
}

struct value_type translate_type(struct translation *to, struct value_type type)
{
	type.type = translate_string(to, type.type);
	type.unit = translate_string(to, type.unit);
	return type;
}

// The same file is loaded at another address in each process.
struct mapping_key {
	uint64_t pages, offset, name;
};

static struct mapping_key key_of(const struct mapping *mapping)
{
	return (struct mapping_key){
		.pages = (mapping->limit - mapping->start + PAGE_BYTES - 1) / PAGE_BYTES,
		.offset = mapping->offset,
		.name = mapping->build_id ? mapping->build_id
			: mapping->file	  ? mapping->file
					  : mapping->origin,
	};
}

static uint64_t hash_mapping(const struct mapping *mapping)
{
	struct mapping_key key = key_of(mapping);
	return hash_bytes(&key, sizeof(key));
}

// The one that is found also learns where to get symbols, if it did not know.
static uint32_t find_mapping(struct sum_index *index, struct mapping mapping)
{
	struct mapping_key key = key_of(&mapping);
	struct hash_probe probe = hash_index_probe(&index->mappings, hash_mapping(&mapping));
	for (uint32_t i; hash_index_next(&index->mappings, &probe, &i);) {
		struct mapping *known = &index->builder.profile->mappings.items[i];
		struct mapping_key known_key = key_of(known);
		if (memcmp(&key, &known_key, sizeof(key)) != 0)
			continue;
		if (!known->origin) {
			known->origin = mapping.origin;
			known->origin_start = mapping.origin_start;
			known->origin_nanos_left = mapping.origin_nanos_left;
		}
		known->local_path = known->local_path ? known->local_path : mapping.local_path;
		return i;
	}
	return NO_INDEX;
}

static struct mapping mapping_in_sum(struct translation *to, uint32_t index)
{
	struct mapping mapping = to->input->mappings.items[index];
	mapping.id = 0;
	mapping.file = translate_string(to, mapping.file);
	mapping.build_id = translate_string(to, mapping.build_id);
	mapping.local_path = translate_string(to, mapping.local_path);
	mapping.origin = translate_string(to, mapping.origin);
	return mapping;
}

void translate_mapping(struct translation *to, uint32_t index)
{
	if (to->mappings[index] != NO_INDEX)
		return;
	struct mapping mapping = mapping_in_sum(to, index);
	to->mappings[index] = find_mapping(to->index, mapping);
	if (to->mappings[index] != NO_INDEX)
		return;
	to->mappings[index] = profile_add_mapping(to->sum, mapping);
	struct hash_probe probe = hash_index_probe(&to->index->mappings, hash_mapping(&mapping));
	hash_index_insert(&to->index->mappings, &probe, to->mappings[index]);
}

// These write their results in place, since copying a struct that was just changed stalls.
static void function_in_sum(struct translation *to, size_t index, struct function *function_out)
{
	const struct function *function = &to->input->functions.items[index];
	*function_out = *function;
	function_out->name = translate_string(to, function->name);
	function_out->system_name = translate_string(to, function->system_name);
	function_out->file = translate_string(to, function->file);
}

// Its lines are appended to the scratch. What it refers to and is not translated yet is NO_INDEX.
static inline void location_in_sum(struct translation *to, size_t index,
				   struct location *location_out)
{
	const struct location *location = &to->input->locations.items[index];
	const struct line *lines = profile_lines(to->input, location);
	*location_out = *location;
	location_out->first_line = (uint32_t)to->lines.len;
	for (size_t i = 0; i < location->line_count; i++)
		vec_push(&to->lines,
			 {to->functions[lines[i].function], lines[i].number, lines[i].column});
	if (location->mapping == NO_INDEX)
		return;

	uint32_t mapping = to->mappings[location->mapping];
	if (mapping != NO_INDEX)
		location_out->address += to->sum->mappings.items[mapping].start -
					 to->input->mappings.items[location->mapping].start;
	// It must not be taken for a location without a mapping.
	location_out->mapping = mapping == NO_INDEX ? NO_INDEX - 1 : mapping;
}

static void translate_parts_of(struct translation *to, const struct location *original)
{
	if (original->mapping != NO_INDEX)
		translate_mapping(to, original->mapping);
	for (size_t i = 0; i < original->line_count; i++) {
		uint32_t index = profile_lines(to->input, original)[i].function;
		if (to->functions[index] != NO_INDEX)
			continue;
		struct function function;
		function_in_sum(to, index, &function);
		to->functions[index] = builder_function(&to->index->builder, function);
	}
}

// At most HASH_BATCH. Each loop starts loading what the next one needs.
static void translate_locations(struct translation *to, const uint32_t *indexes, size_t count)
{
	const struct location *originals = to->input->locations.items;
	for (size_t i = 0; i < count; i++)
		prefetch(&originals[indexes[i]].first_line);
	for (size_t i = 0; i < count; i++)
		prefetch(profile_lines(to->input, &originals[indexes[i]]));
	struct location locations[HASH_BATCH];
	to->lines.len = 0;
	vec_reserve(&to->lines, HASH_BATCH);
	for (size_t i = 0; i < count; i++) {
		translate_parts_of(to, &originals[indexes[i]]);
		location_in_sum(to, indexes[i], &locations[i]);
		builder_prefetch_location(&to->index->builder, &locations[i], to->lines.items);
	}
	for (size_t i = 0; i < count; i++)
		to->locations[indexes[i]] = builder_location(
			&to->index->builder, locations[i],
			to->lines.items + locations[i].first_line, locations[i].line_count);
}

void translate_frames(struct translation *to, uint32_t *frames, const index_vec *places)
{
	uint32_t batch[HASH_BATCH];
	size_t count = 0;
	vec_for_each (place, places) {
		if (to->locations[frames[*place]] != NO_INDEX)
			continue;
		to->locations[frames[*place]] = 0; // Listed.
		batch[count++] = frames[*place];
		if (count == HASH_BATCH) {
			translate_locations(to, batch, count);
			count = 0;
		}
	}
	translate_locations(to, batch, count);
	vec_for_each (place, places)
		frames[*place] = to->locations[frames[*place]];
}

void translate_function_names(struct translation *to)
{
	if (!to->strings)
		return;
	CLEANUP(vec_deinit) index_vec ids = {0};
	CLEANUP(vec_deinit) VEC(struct span) texts = {0};
	vec_for_each (function, &to->input->functions) {
		const str_id names[] = {function->name, function->system_name, function->file};
		for (size_t i = 0; i < ARRAY_LEN(names); i++) {
			if (to->strings[names[i]] != NO_INDEX)
				continue;
			to->strings[names[i]] = 0; // Listed.
			vec_push(&ids, names[i]);
			vec_push(&texts, profile_text(to->input, names[i]));
		}
	}
	AUTO_FREE str_id *translated = NEW_ARRAY(str_id, ids.len);
	strtab_intern_all(to->sum->strings, texts.items, texts.len, translated);
	for (size_t i = 0; i < ids.len; i++)
		to->strings[ids.items[i]] = translated[i];
}

void translate_known_parts(struct translation *to)
{
	const struct builder *builder = &to->index->builder;
	for (uint32_t i = 0; i < to->input->mappings.len; i++)
		to->mappings[i] = find_mapping(to->index, mapping_in_sum(to, i));

	struct function functions[HASH_BATCH];
	for (size_t done = 0, count; (count = MIN(to->input->functions.len - done, HASH_BATCH));
	     done += count) {
		for (size_t i = 0; i < count; i++)
			function_in_sum(to, done + i, &functions[i]);
		builder_find_functions(builder, functions, count, to->functions + done);
	}

	struct location locations[HASH_BATCH];
	vec_reserve(&to->lines, HASH_BATCH);
	for (size_t done = 0, count; (count = MIN(to->input->locations.len - done, HASH_BATCH));
	     done += count) {
		to->lines.len = 0;
		for (size_t i = 0; i < count; i++)
			location_in_sum(to, done + i, &locations[i]);
		builder_find_locations(builder, locations, to->lines.items, count,
				       to->locations + done);
	}
}

static void translate_holder_stack(struct translation *to, struct label_list labels)
{
	const struct holder_stack *stack = holder_stacks_of(to->input, &to->holder_stacks, labels);
	if (!stack || holder_stacks_find(to->sum, &to->index->holder_stacks, stack->key))
		return;
	CLEANUP(vec_deinit) index_vec frames = {0};
	vec_append(&frames, holder_stacks_frames(to->input, stack), stack->depth);
	vec_for_each (frame, &frames) {
		if (to->locations[*frame] == NO_INDEX)
			translate_locations(to, frame, 1);
		*frame = to->locations[*frame];
	}
	holder_stacks_add(to->sum, stack->key, frames.items, frames.len);
}

uint32_t translate_label_set(struct translation *to, uint32_t set)
{
	if (to->label_sets[set] == NO_INDEX) {
		struct label_list labels = labels_of(to->input, set);
		translate_holder_stack(to, labels);
		to->labels.len = 0;
		vec_append(&to->labels, labels.items, labels.len);
		vec_for_each (label, &to->labels) {
			label->key = translate_string(to, label->key);
			label->text = translate_string(to, label->text);
			label->unit = translate_string(to, label->unit);
		}
		to->label_sets[set] = labels_intern(to->sum, to->labels.items, to->labels.len);
	}
	return to->label_sets[set];
}
