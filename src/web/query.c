#include "web/query.h"

static const char *decode(struct query *query, struct span text)
{
	char *decoded = arena_alloc(&query->bytes, text.len + 1);
	for (char *next = decoded; text.len; next++) {
		uint64_t byte;
		bool is_escape = text.data[0] == '%' && text.len >= 3 &&
				 span_to_u64((struct span){text.data + 1, 2}, 16, &byte);
		*next = is_escape ? (char)byte : text.data[0] == '+' ? ' ' : text.data[0];
		text = span_skip(text, is_escape ? 3 : 1);
	}
	return decoded;
}

void query_init(struct query *query, struct span text)
{
	*query = (struct query){0};
	for (struct span field, name, value; span_next_field(&text, '&', &field);) {
		span_cut(field, "=", &name, &value);
		vec_push(&query->parameters, {decode(query, name), decode(query, value)});
	}
}

void query_deinit(struct query *query)
{
	vec_deinit(&query->parameters);
	arena_deinit(&query->bytes);
}

const char *query_get(const struct query *query, const char *name)
{
	vec_for_each (parameter, &query->parameters)
		if (strcmp(parameter->name, name) == 0)
			return parameter->value;
	return "";
}

bool query_flag(const struct query *query, const char *name)
{
	const char *text = query_get(query, name);
	bool value;
	return *text && option_parse_bool(text, &value) && value;
}

const char *query_name_of(const struct option *option)
{
	return option->url_parameter ? option->url_parameter
	       : option->is_saved    ? option->name
				     : NULL;
}

static bool is_unset(const struct query *query, const char *name)
{
	struct span rest = span_of(query_get(query, "unset"));
	for (struct span listed; span_next_field(&rest, ',', &listed);)
		if (span_is(listed, name))
			return true;
	return false;
}

static const char *usual_text(const struct option *option)
{
	const struct options defaults = options_default();
	return *(const char *const *)((const char *)&defaults + option->offset);
}

struct error *query_apply(const struct query *query, struct options *options)
{
	vec_for_each (option, &options_table) {
		const char *name = query_name_of(option);
		const char *value = name ? query_get(query, name) : "";
		if (*value)
			TRY(option_set(option, options, value));
		else if (name && option->type == OPTION_TEXT && is_unset(query, name))
			TRY(option_set(option, options, usual_text(option)));
	}
	return NULL;
}
