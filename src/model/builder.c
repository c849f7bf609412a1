#include "model/builder.h"

void builder_deinit(struct builder *builder)
{
	hash_index_deinit(&builder->functions);
	hash_index_deinit(&builder->locations);
	hash_index_deinit(&builder->samples);
}

static uint64_t hash_function(const struct function *function)
{
	uint64_t hash = hash_mix(0, number_pair(function->name, function->system_name));
	return hash_mix(hash, number_pair(function->file, (uint32_t)function->start_line));
}

static inline bool is_function(const struct builder *builder, uint32_t index,
			       const struct function *function)
{
	const struct function *known = &builder->profile->functions.items[index];
	return known->name == function->name && known->system_name == function->system_name &&
	       known->is_printed == function->is_printed && known->file == function->file &&
	       known->start_line == function->start_line;
}

static uint32_t find_function(const struct builder *builder, const struct function *function,
			      uint64_t hash)
{
	struct hash_probe probe = hash_index_probe(&builder->functions, hash);
	for (uint32_t i; hash_index_next(&builder->functions, &probe, &i);)
		if (is_function(builder, i, function))
			return i;
	return NO_INDEX;
}

static uint32_t insert(struct hash_index *index, uint64_t hash, uint32_t item)
{
	struct hash_probe probe = hash_index_probe(index, hash);
	hash_index_insert(index, &probe, item);
	return item;
}

// Starts loading the slots of the hashes, and then the items that they most likely stand for.
static void prefetch_items(const struct hash_index *index, const uint64_t *hashes, size_t count,
			   const void *items, size_t item_size, uint32_t *guesses_out)
{
	for (size_t i = 0; i < count; i++)
		hash_index_prefetch(index, hashes[i]);
	for (size_t i = 0; i < count; i++) {
		guesses_out[i] = hash_index_guess(index, hashes[i]);
		size_t offset = guesses_out[i] == NO_INDEX ? 0 : guesses_out[i] * item_size;
		prefetch_at(items, offset);
		prefetch_at(items, offset + item_size - 1);
	}
}

uint32_t builder_function(struct builder *builder, struct function function)
{
	uint64_t hash = hash_function(&function);
	uint32_t index = find_function(builder, &function, hash);
	if (index != NO_INDEX)
		return index;
	function.id = 0;
	return insert(&builder->functions, hash, profile_add_function(builder->profile, function));
}

void builder_find_functions(const struct builder *builder, const struct function *functions,
			    size_t count, uint32_t *indexes_out)
{
	uint64_t hashes[HASH_BATCH] = {0};
	for (size_t i = 0; i < count; i++)
		hashes[i] = hash_function(&functions[i]);
	prefetch_items(&builder->functions, hashes, count, builder->profile->functions.items,
		       sizeof(*functions), indexes_out);
	for (size_t i = 0; i < count; i++)
		if (indexes_out[i] != NO_INDEX &&
		    !is_function(builder, indexes_out[i], &functions[i]))
			indexes_out[i] = find_function(builder, &functions[i], hashes[i]);
}

static bool equal_lines(const struct line *a, const struct line *b, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (a[i].function != b[i].function || a[i].number != b[i].number)
			return false;
	// pprof: only the outermost column tells locations apart.
	return count == 0 || a[count - 1].column == b[count - 1].column;
}

static inline uint64_t hash_location(const struct location *location, const struct line *lines)
{
	uint64_t hash = hash_mix(location->address, (uint64_t)location->mapping << 48);
	for (size_t i = 0; i < location->line_count; i++)
		hash = hash_mix(hash, number_pair(lines[i].function, (uint32_t)lines[i].number));
	// Minified code is all on one line.
	uint64_t column = location->line_count ? lines[location->line_count - 1].column : 0;
	return hash_mix(hash, column);
}

static inline bool is_location(const struct profile *profile, uint32_t index,
			       const struct location *location, const struct line *lines)
{
	const struct location *known = &profile->locations.items[index];
	return known->address == location->address && known->mapping == location->mapping &&
	       known->is_folded == location->is_folded &&
	       known->line_count == location->line_count &&
	       equal_lines(profile_lines(profile, known), lines, known->line_count);
}

static uint32_t find_location(const struct builder *builder, const struct location *location,
			      const struct line *lines, uint64_t hash)
{
	struct hash_probe probe = hash_index_probe(&builder->locations, hash);
	for (uint32_t i; hash_index_next(&builder->locations, &probe, &i);)
		if (is_location(builder->profile, i, location, lines))
			return i;
	return NO_INDEX;
}

uint32_t builder_location(struct builder *builder, struct location location,
			  const struct line *lines, size_t line_count)
{
	location.id = 0;
	location.line_count = (uint32_t)line_count;
	uint64_t hash = hash_location(&location, lines);
	uint32_t index = find_location(builder, &location, lines, hash);
	if (index != NO_INDEX)
		return index;
	return insert(&builder->locations, hash,
		      profile_add_location(builder->profile, location, lines, line_count));
}

void builder_prefetch_location(const struct builder *builder, const struct location *location,
			       const struct line *lines)
{
	hash_index_prefetch(&builder->locations,
			    hash_location(location, lines + location->first_line));
}

void builder_find_locations(const struct builder *builder, const struct location *locations,
			    const struct line *lines, size_t count, uint32_t *indexes_out)
{
	const struct profile *profile = builder->profile;
	uint64_t hashes[HASH_BATCH] = {0};
	for (size_t i = 0; i < count; i++)
		hashes[i] = hash_location(&locations[i], lines + locations[i].first_line);
	prefetch_items(&builder->locations, hashes, count, profile->locations.items,
		       sizeof(*locations), indexes_out);
	for (size_t i = 0; i < count; i++) {
		if (indexes_out[i] == NO_INDEX)
			continue;
		const struct location *guess = &profile->locations.items[indexes_out[i]];
		prefetch(profile_lines(profile, guess));
		prefetch_at(profile_lines(profile, guess), guess->line_count * sizeof(*lines) - 1);
	}
	for (size_t i = 0; i < count; i++) {
		const struct line *own = lines + locations[i].first_line;
		if (indexes_out[i] != NO_INDEX &&
		    !is_location(profile, indexes_out[i], &locations[i], own))
			indexes_out[i] = find_location(builder, &locations[i], own, hashes[i]);
	}
}

uint32_t builder_named_frame(struct builder *builder, struct span name, struct span file,
			     int64_t line_number)
{
	struct function function = {.name = profile_intern(builder->profile, name)};
	function.system_name = function.name;
	function.file = profile_intern(builder->profile, file);
	struct line line = {.function = builder_function(builder, function), .number = line_number};
	return builder_location(builder, (struct location){.mapping = NO_INDEX}, &line, 1);
}

static uint64_t hash_sample(const uint32_t *stack, size_t depth, uint32_t label_set)
{
	return hash_mix(hash_bytes(stack, depth * sizeof(*stack)), label_set);
}

static uint32_t intern_sample(struct builder *builder, const uint32_t *stack, size_t depth,
			      uint32_t label_set, uint64_t hash)
{
	struct profile *profile = builder->profile;
	size_t stack_bytes = depth * sizeof(*stack);
	struct hash_probe probe = hash_index_probe(&builder->samples, hash);
	for (uint32_t i; hash_index_next(&builder->samples, &probe, &i);) {
		const struct sample *known = &profile->samples.items[i];
		if (known->depth == depth && known->label_set == label_set &&
		    (depth == 0 || memcmp(profile_stack(profile, known), stack, stack_bytes) == 0))
			return i;
	}

	uint32_t index = (uint32_t)profile->samples.len;
	hash_index_insert(&builder->samples, &probe, index);
	vec_push(&profile->samples, {profile->frames.len, (uint32_t)depth, label_set});
	vec_append(&profile->frames, stack, depth);
	for (size_t i = 0; i < profile->sample_types.len; i++)
		vec_push(&profile->values, 0);
	return index;
}

uint32_t builder_sample(struct builder *builder, const uint32_t *stack, size_t depth,
			uint32_t label_set)
{
	return intern_sample(builder, stack, depth, label_set,
			     hash_sample(stack, depth, label_set));
}

void builder_samples(struct builder *builder, const struct sample *samples, const uint32_t *frames,
		     size_t count, uint32_t *indexes_out)
{
	const struct profile *profile = builder->profile;
	uint64_t hashes[HASH_BATCH] = {0};
	for (size_t i = 0; i < count; i++)
		hashes[i] = hash_sample(frames + samples[i].first_frame, samples[i].depth,
					samples[i].label_set);
	prefetch_items(&builder->samples, hashes, count, profile->samples.items, sizeof(*samples),
		       indexes_out);
	for (size_t i = 0; i < count; i++) {
		if (indexes_out[i] == NO_INDEX)
			continue;
		const struct sample *guess = &profile->samples.items[indexes_out[i]];
		for (size_t at = 0; at < guess->depth * sizeof(*frames); at += CACHE_LINE_BYTES)
			prefetch_at(profile_stack(profile, guess), at);
		prefetch(profile_values(profile, indexes_out[i]));
	}
	for (size_t i = 0; i < count; i++)
		indexes_out[i] = intern_sample(builder, frames + samples[i].first_frame,
					       samples[i].depth, samples[i].label_set, hashes[i]);
}

uint32_t builder_sum_values(struct builder *builder, uint32_t sample, const int64_t *values)
{
	struct profile *profile = builder->profile;
	int64_t *sums = profile_values(profile, sample);
	for (uint32_t i = 0; i < profile->sample_types.len; i++)
		if (UNLIKELY(__builtin_add_overflow(sums[i], values[i], &sums[i])))
			return i;
	return NO_INDEX;
}

struct error *builder_overflow_error(const struct builder *builder, uint32_t type)
{
	const struct profile *profile = builder->profile;
	if (type == NO_INDEX)
		return NULL;
	return error_new("the sum of the %s values overflows 64 bits",
			 profile_string(profile, profile->sample_types.items[type].type));
}

struct error *builder_add_values(struct builder *builder, uint32_t sample, const int64_t *values)
{
	return builder_overflow_error(builder, builder_sum_values(builder, sample, values));
}
