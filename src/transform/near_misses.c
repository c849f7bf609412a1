#include "transform/near_misses.h"

#include "base/buffer.h"
#include "base/spelling.h"
#include "model/labels.h"

enum { MAX_LISTED = 8, MAX_QUOTED_BYTES = 60 };

static struct span last_word(struct span name)
{
	size_t start = name.len;
	while (start && !strchr(".:/", name.data[start - 1]))
		start--;
	return span_skip(name, start);
}

char *near_miss_function(const struct profile *profile, const char *pattern)
{
	struct spelling spelling = {span_of(pattern)};
	vec_for_each (function, &profile->functions) {
		struct span name = profile_text(profile, function->name);
		spelling_offer(&spelling, last_word(name));
		spelling_offer(&spelling, name);
	}
	if (!spelling.nearest.len || span_equal(spelling.nearest, spelling.typed))
		return memory_string("");
	return memory_printf("; did you mean %.*s?", SPAN_ARG(spelling.nearest));
}

// The first few distinct text values of the key, or with NO_INDEX the first few keys.
static void list_labels(const struct profile *profile, str_id key, struct buffer *out)
{
	CLEANUP(number_map_deinit) struct number_map seen = {0};
	uint32_t count = 0;
	vec_for_each (label, &profile->labels) {
		str_id id = key == NO_INDEX ? label->key : label->key == key ? label->text : 0;
		struct span text = profile_text(profile, id);
		if (!id || span_is(text, BASE_LABEL_KEY) ||
		    span_starts_with(text, TABLE_LABEL_KEY) ||
		    number_map_intern(&seen, id, count) != count)
			continue;
		if (count++ == MAX_LISTED) {
			buffer_add_string(out, ", ...");
			return;
		}
		buffer_printf(out, "%s%.*s", out->len ? ", " : "",
			      SPAN_ARG(span_head(text, MAX_QUOTED_BYTES)));
	}
}

// Lists the values of the label if the filter starts with its "KEY=", and else the keys.
static char *near_miss_label(const struct profile *profile, const char *filter)
{
	CLEANUP(buffer_deinit) struct buffer list = {0};
	struct span key_text, rest;
	if (span_cut(span_of(filter), "=", &key_text, &rest)) {
		str_id key = strtab_find(profile->strings, key_text);
		if (key != NO_INDEX)
			list_labels(profile, key, &list);
	}
	if (list.len)
		return memory_printf("; %.*s is one of: %s", SPAN_ARG(key_text),
				     buffer_string(&list));
	list_labels(profile, NO_INDEX, &list);
	return list.len ? memory_printf("; the labels are: %s", buffer_string(&list))
			: memory_string("; the profile has no labels");
}

void near_miss_warn(bool has_matched, const char *option, const char *value,
		    const struct profile *view, struct diag *diag)
{
	if (has_matched || !span_of(value).len)
		return;
	AUTO_FREE char *advice = span_starts_with(span_of(option), "tag")
					 ? near_miss_label(view, value)
					 : near_miss_function(view, value);
	diag_warn(diag, "%s=%s matched no samples%s", option, value, advice);
}
