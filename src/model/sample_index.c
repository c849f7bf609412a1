#include "model/sample_index.h"

#include "base/buffer.h"

static size_t find_type(const struct profile *profile, struct span name, struct span other_name)
{
	for (size_t i = 0; i < profile->sample_types.len; i++) {
		struct span type = profile_text(profile, profile->sample_types.items[i].type);
		if (span_equal(type, name) || span_equal(type, other_name))
			return i;
	}
	return NOT_FOUND;
}

struct error *sample_index_find(const struct profile *profile, const char *choice,
				size_t *index_out)
{
	size_t count = profile->sample_types.len;
	if (count == 0)
		return error_new("the profile has no sample types");

	struct span name = span_of(choice);
	size_t index;
	int64_t number;
	if (name.len == 0) {
		name = profile_text(profile, profile->default_sample_type);
		index = name.len ? find_type(profile, name, name) : NOT_FOUND;
		index = MIN(index, count - 1);
	} else if (span_to_i64(name, &number)) {
		index = (size_t)number;
	} else {
		// Old heap profiles call their types "space" and "objects".
		struct span old_name = name;
		span_strip_prefix(&old_name, "inuse_");
		index = find_type(profile, name, old_name);
	}
	if (index < count) {
		*index_out = index;
		return NULL;
	}

	CLEANUP(buffer_deinit) struct buffer names = {0};
	vec_for_each (type, &profile->sample_types)
		buffer_printf(&names, "%s, ", profile_string(profile, type->type));
	return error_new("sample_index=%s names no sample type; use %sor a number from 0 to %zu",
			 choice, buffer_string(&names), count - 1);
}
