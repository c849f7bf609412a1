#include "shell/variables.h"

#include "base/utf8.h"
#include "model/sample_index.h"

enum { NAME_WIDTH = 25, VALUE_WIDTH = 20 };

typedef VEC(const char *) name_vec;

void variables_deinit(struct variables *variables)
{
	string_vec_deinit(&variables->values);
}

static bool is_named(const struct option *option, const char *name)
{
	return strcmp(option->name, name) == 0;
}

struct error *variables_set(struct variables *variables, const struct option *option,
			    const char *value)
{
	const struct profile *profile = variables->profile;
	if (is_named(option, "sample_index")) {
		size_t index;
		TRY(sample_index_find(profile, value, &index));
		value = profile_string(profile, profile->sample_types.items[index].type);
	}
	vec_push(&variables->values, memory_string(value));
	struct options changed = variables->options;
	TRY(option_set(option, &changed, vec_last(&variables->values)));
	variables->options = changed;
	return NULL;
}

static int compare_names(const void *left, const void *right, UNUSED void *context)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static name_vec possible_values(const struct option *option, const struct profile *profile)
{
	name_vec names = {0};
	for (const struct option_choice *choice = option->choices; choice && choice->name; choice++)
		vec_push(&names, choice->name);
	vec_sort(&names, compare_names, NULL);
	if (is_named(option, "sample_index"))
		vec_for_each (type, &profile->sample_types)
			vec_push(&names, profile_string(profile, type->type));
	return names;
}

static const char *unset_value(const struct option *option, const name_vec *possible)
{
	if (option->choices)
		return "(default)";
	// pprof: it shows the last sample type, even if the profile has another default.
	return possible->len ? vec_last(possible) : "\"\"";
}

static void add_line(const struct variables *variables, const struct option *option,
		     struct buffer *out)
{
	CLEANUP(vec_deinit) name_vec possible = possible_values(option, variables->profile);
	CLEANUP(buffer_deinit) struct buffer value = {0};
	option_format(option, &variables->options, &value);
	if (value.len == 0)
		buffer_add_string(&value, unset_value(option, &possible));

	buffer_printf(out, "  %-*s = ", NAME_WIDTH, option->name);
	utf8_add_left_aligned(out, buffer_span(&value), VALUE_WIDTH);
	buffer_add_char(out, ' ');
	for (size_t i = 0; i < possible.len; i++)
		buffer_printf(out, "%s%s", i ? " | " : "//: [", possible.items[i]);
	if (possible.len)
		buffer_add_char(out, ']');
	if (is_named(option, "nodecount") && variables->options.report.nodecount == -1)
		buffer_add_string(out, "//: default");
	buffer_add_char(out, '\n');
}

void variables_list(const struct variables *variables, struct buffer *out)
{
	CLEANUP(vec_deinit) name_vec names = {0};
	for (size_t i = 0; i < options_table.len; i++)
		if (options_table.items[i].is_variable)
			vec_push(&names, options_table.items[i].name);
	vec_sort(&names, compare_names, NULL);
	vec_for_each (name, &names)
		add_line(variables, option_named(&options_table, span_of(*name)), out);
}
