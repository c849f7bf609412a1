#include "web/query.h"

static void add_parameter(void *query, const char *name, const char *value)
{
	query_add(query, name, value);
}

void query_add(struct query *query, const char *name, const char *value)
{
	vec_push(&query->parameters, {memory_string(name), memory_string(value)});
}

void query_init(struct query *query, const struct server_request *request)
{
	*query = (struct query){.client = request->socket};
	server_request_parameters(request, add_parameter, query);
}

void query_deinit(struct query *query)
{
	vec_for_each (parameter, &query->parameters) {
		free(parameter->name);
		free(parameter->value);
	}
	vec_deinit(&query->parameters);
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

uint64_t query_number(const struct query *query, const char *name, uint64_t otherwise)
{
	uint64_t number;
	return span_to_u64(span_of(query_get(query, name)), 10, &number) ? number : otherwise;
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
