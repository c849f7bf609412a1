#include "model/builder.h"

void builder_deinit(struct builder *builder)
{
	hash_index_deinit(&builder->functions);
	hash_index_deinit(&builder->locations);
	hash_index_deinit(&builder->samples);
}

uint32_t builder_function(struct builder *builder, struct function function)
{
	uint64_t hash = hash_mix(0, number_pair(function.name, function.system_name));
	hash = hash_mix(hash, number_pair(function.file, (uint32_t)function.start_line));
	struct hash_probe probe = hash_index_probe(&builder->functions, hash);
	for (uint32_t i; hash_index_next(&builder->functions, &probe, &i);) {
		const struct function *known = &builder->profile->functions.items[i];
		if (known->name == function.name && known->system_name == function.system_name &&
		    known->file == function.file && known->start_line == function.start_line)
			return i;
	}
	function.id = 0;
	uint32_t index = profile_add_function(builder->profile, function);
	hash_index_insert(&builder->functions, &probe, index);
	return index;
}

static bool equal_lines(const struct line *a, const struct line *b, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (a[i].function != b[i].function || a[i].number != b[i].number)
			return false;
	// pprof: only the outermost column tells locations apart.
	return count == 0 || a[count - 1].column == b[count - 1].column;
}

uint32_t builder_location(struct builder *builder, struct location location,
			  const struct line *lines, size_t line_count)
{
	struct profile *profile = builder->profile;
	uint64_t hash = hash_mix(location.address, (uint64_t)location.mapping << 48);
	for (size_t i = 0; i < line_count; i++)
		hash = hash_mix(hash, number_pair(lines[i].function, (uint32_t)lines[i].number));

	struct hash_probe probe = hash_index_probe(&builder->locations, hash);
	for (uint32_t i; hash_index_next(&builder->locations, &probe, &i);) {
		const struct location *known = &profile->locations.items[i];
		if (known->address == location.address && known->mapping == location.mapping &&
		    known->is_folded == location.is_folded && known->line_count == line_count &&
		    equal_lines(profile_lines(profile, known), lines, line_count))
			return i;
	}
	location.id = 0;
	uint32_t index = profile_add_location(profile, location, lines, line_count);
	hash_index_insert(&builder->locations, &probe, index);
	return index;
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

uint32_t builder_sample(struct builder *builder, const uint32_t *stack, size_t depth,
			uint32_t label_set)
{
	struct profile *profile = builder->profile;
	size_t stack_bytes = depth * sizeof(*stack);
	uint64_t hash = hash_mix(hash_bytes(stack, stack_bytes), label_set);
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

struct error *builder_add_values(struct builder *builder, uint32_t sample, const int64_t *values)
{
	struct profile *profile = builder->profile;
	int64_t *sums = profile_values(profile, sample);
	for (size_t i = 0; i < profile->sample_types.len; i++)
		if (UNLIKELY(__builtin_add_overflow(sums[i], values[i], &sums[i])))
			return error_new(
				"the sum of the %s values overflows 64 bits",
				profile_string(profile, profile->sample_types.items[i].type));
	return NULL;
}
