#include "model/profile.h"

struct profile *profile_create_sharing(struct strtab *strings)
{
	struct profile *profile = NEW(struct profile);
	profile->strings = strings;
	vec_push(&profile->label_sets, {0});
	return profile;
}

struct profile *profile_create(void)
{
	struct profile *profile = profile_create_sharing(strtab_create(NULL));
	profile->owns_strings = true;
	return profile;
}

#define FOR_EACH_ARRAY(profile, apply)                                                             \
	do {                                                                                       \
		apply(&(profile)->sample_types);                                                   \
		apply(&(profile)->samples);                                                        \
		apply(&(profile)->values);                                                         \
		apply(&(profile)->frames);                                                         \
		apply(&(profile)->mappings);                                                       \
		apply(&(profile)->locations);                                                      \
		apply(&(profile)->lines);                                                          \
		apply(&(profile)->functions);                                                      \
		apply(&(profile)->labels);                                                         \
		apply(&(profile)->label_sets);                                                     \
		apply(&(profile)->intervals);                                                      \
		apply(&(profile)->holder_stacks);                                                  \
		apply(&(profile)->holder_frames);                                                  \
		apply(&(profile)->comments);                                                       \
	} while (0)

#define BORROW(vec) ((vec)->cap = 0)

struct profile *profile_create_view(const struct profile *parent)
{
	struct profile *view = NEW(struct profile);
	*view = *parent;
	view->strings = strtab_create(parent->strings);
	view->owns_strings = true;
	view->is_frozen = false;
	view->parent = parent;
	view->label_set_index = (struct hash_index){0};
	FOR_EACH_ARRAY(view, BORROW);
	return view;
}

struct profile *profile_clone(const struct profile *original)
{
	assert(!original->parent);
	struct profile *clone = profile_create_view(original);
	FOR_EACH_ARRAY(clone, vec_own);
	clone->parent = NULL;
	strtab_destroy(clone->strings);
	clone->strings = strtab_create(NULL);
	const struct strtab *strings = original->strings;
	AUTO_FREE str_id *ids = NEW_ARRAY(str_id, strings->texts.len);
	strtab_intern_all(clone->strings, strings->texts.items, strings->texts.len, ids);
	return clone;
}

#define ASSERT_NOT_TAKEN(vec) assert(!(vec)->cap || !is_parents_array(profile, (vec)->items))
#define MATCH_ARRAY(vec) is_found |= items == (vec)->items

// A view that owned such an array would grow or free what its parent still uses.
static bool is_parents_array(const struct profile *view, const void *items)
{
	bool is_found = false;
	if (view->parent)
		FOR_EACH_ARRAY(view->parent, MATCH_ARRAY);
	return is_found;
}

void profile_destroy(struct profile *profile)
{
	if (!profile)
		return;
	FOR_EACH_ARRAY(profile, ASSERT_NOT_TAKEN);
	if (profile->owns_strings)
		strtab_destroy(profile->strings);
	FOR_EACH_ARRAY(profile, vec_deinit);
	hash_index_deinit(&profile->label_set_index);
	free(profile);
}

struct value_type profile_value_type(struct profile *profile, const char *type, const char *unit)
{
	struct value_type value_type = {.type = profile_intern(profile, span_of(type))};
	value_type.unit = profile_intern(profile, span_of(unit));
	return value_type;
}

void profile_add_sample_type(struct profile *profile, const char *type, const char *unit)
{
	vec_push(&profile->sample_types, profile_value_type(profile, type, unit));
}

uint32_t profile_add_mapping(struct profile *profile, struct mapping mapping)
{
	assert(!profile->is_frozen);
	mapping.id = mapping.id ? mapping.id : profile->mappings.len + 1;
	vec_push(&profile->mappings, mapping);
	return (uint32_t)profile->mappings.len - 1;
}

void profile_ensure_mapping(struct profile *profile)
{
	if (profile->mappings.len)
		return;
	profile_add_mapping(profile, (struct mapping){0});
	vec_own(&profile->locations);
	vec_for_each (location, &profile->locations)
		location->mapping = 0;
}

uint32_t profile_add_function(struct profile *profile, struct function function)
{
	assert(!profile->is_frozen);
	function.id = function.id ? function.id : profile->functions.len + 1;
	vec_push(&profile->functions, function);
	return (uint32_t)profile->functions.len - 1;
}

uint32_t profile_add_location(struct profile *profile, struct location location,
			      const struct line *lines, size_t line_count)
{
	uint32_t index = (uint32_t)profile->locations.len;
	location.id = location.id ? location.id : (uint64_t)index + 1;
	vec_push(&profile->locations, location);
	profile_set_lines(profile, index, lines, line_count);
	return index;
}

void profile_set_lines(struct profile *profile, uint32_t location, const struct line *lines,
		       size_t line_count)
{
	assert(!profile->is_frozen);
	vec_own(&profile->locations);
	profile->locations.items[location].first_line = (uint32_t)profile->lines.len;
	profile->locations.items[location].line_count = (uint32_t)line_count;
	vec_append(&profile->lines, lines, line_count);
}

uint32_t profile_add_sample(struct profile *profile, const uint32_t *stack, size_t depth,
			    uint32_t label_set, const int64_t *values)
{
	assert(!profile->is_frozen);
	vec_push(&profile->samples, {profile->frames.len, (uint32_t)depth, label_set});
	vec_append(&profile->frames, stack, depth);
	vec_append(&profile->values, values, profile->sample_types.len);
	return (uint32_t)profile->samples.len - 1;
}

static void renumber_intervals(struct profile *profile, const uint32_t *new_indexes)
{
	size_t kept = 0;
	vec_own(&profile->intervals);
	for (size_t i = 0; i < profile->intervals.len; i++) {
		struct interval interval = profile->intervals.items[i];
		interval.sample = new_indexes[interval.sample];
		if (interval.sample != NO_INDEX)
			profile->intervals.items[kept++] = interval;
	}
	profile->intervals.len = kept;
}

void profile_retain_samples(struct profile *profile,
			    bool (*keep)(void *context, struct sample *sample, size_t index),
			    void *context)
{
	assert(!profile->is_frozen);
	size_t width = profile->sample_types.len;
	size_t kept = 0;
	AUTO_FREE uint32_t *new_indexes =
		profile->intervals.len ? memory_no_indexes(profile->samples.len) : NULL;
	vec_own(&profile->samples);
	for (size_t i = 0; i < profile->samples.len; i++) {
		struct sample sample = profile->samples.items[i];
		if (!keep(context, &sample, i))
			continue;
		if (kept != i) {
			vec_own(&profile->values);
			memcpy(profile_values(profile, kept), profile_values(profile, i),
			       width * sizeof(int64_t));
		}
		if (new_indexes)
			new_indexes[i] = (uint32_t)kept;
		profile->samples.items[kept++] = sample;
	}
	if (new_indexes && kept < profile->samples.len)
		renumber_intervals(profile, new_indexes);
	profile->samples.len = kept;
	profile->values.len = kept * width;
}
