#include "codec/json.h"

#include <jansson.h>

#include "base/utf8.h"

// jansson has no const forms of some getters.
static json_t *unwrap(const struct json *json)
{
	return (json_t *)json;
}

static const struct json *wrap(const json_t *json)
{
	return (const struct json *)json;
}

static struct error *explain(const json_error_t *failure, struct span text)
{
	text = span_trim_right(text);
	bool is_at_end = (size_t)failure->position >= text.len;
	bool is_closed = span_ends_with(text, "}") || span_ends_with(text, "]");
	enum json_error_code code = json_error_code(failure);
	if (code == json_error_premature_end_of_input ||
	    (code == json_error_invalid_syntax && is_at_end && !is_closed))
		return error_new("the JSON is truncated");
	CLEANUP(buffer_deinit) struct buffer cause = {0};
	utf8_add_printable(&cause, span_of(failure->text));
	return error_new("bad JSON at line %d, column %d: %s", failure->line, failure->column,
			 buffer_string(&cause));
}

static json_t *load(struct span text, json_error_t *failure_out)
{
	const char *data = text.len ? text.data : "";
	size_t flags = JSON_DECODE_ANY | JSON_ALLOW_NUL;
	json_t *root = json_loadb(data, text.len, flags, failure_out);
	if (root || json_error_code(failure_out) != json_error_numeric_overflow)
		return root;
	// One huge id or hash should not cost the whole document.
	return json_loadb(data, text.len, flags | JSON_DECODE_INT_AS_REAL, failure_out);
}

struct error *json_parse(struct span text, struct json **json_out)
{
	CLEANUP(buffer_deinit) struct buffer repaired = {0};
	if (!utf8_is_valid(text)) {
		utf8_add_repaired(&repaired, text);
		text = buffer_span(&repaired);
	}
	json_error_t failure = {0};
	json_t *root = load(text, &failure);
	// jansson leaves most failed allocations without a message.
	if (!root && (!failure.text[0] || json_error_code(&failure) == json_error_out_of_memory))
		return error_new("the JSON is too large for the memory");
	if (!root)
		return explain(&failure, text);
	*json_out = (struct json *)root;
	return NULL;
}

void json_destroy(struct json *json)
{
	json_decref(unwrap(json));
}

enum json_kind json_kind_of(const struct json *json)
{
	static const enum json_kind kinds[] = {
		[JSON_OBJECT] = JSON_KIND_OBJECT, [JSON_ARRAY] = JSON_KIND_ARRAY,
		[JSON_STRING] = JSON_KIND_TEXT,	  [JSON_INTEGER] = JSON_KIND_NUMBER,
		[JSON_REAL] = JSON_KIND_NUMBER,	  [JSON_TRUE] = JSON_KIND_FLAG,
		[JSON_FALSE] = JSON_KIND_FLAG,	  [JSON_NULL] = JSON_KIND_NONE,
	};
	return json ? kinds[json_typeof(unwrap(json))] : JSON_KIND_NONE;
}

const struct json *json_member(const struct json *object, const char *key)
{
	return wrap(json_object_get(unwrap(object), key));
}

bool json_next_member(struct json_members *members)
{
	json_t *object = unwrap(members->object);
	void *next = members->position ? json_object_iter_next(object, members->position)
				       : json_object_iter(object);
	if (!next)
		return false;
	members->position = next;
	members->key = (struct span){json_object_iter_key(next), json_object_iter_key_len(next)};
	members->value = wrap(json_object_iter_value(next));
	return true;
}

size_t json_item_count(const struct json *array)
{
	return json_array_size(unwrap(array));
}

const struct json *json_item(const struct json *array, size_t index)
{
	return wrap(json_array_get(unwrap(array), index));
}

struct span json_text(const struct json *json)
{
	const char *text = json_string_value(unwrap(json));
	return text ? (struct span){text, json_string_length(unwrap(json))} : SPAN("");
}

bool json_flag(const struct json *json)
{
	return json_is_true(unwrap(json));
}

bool json_to_i64(const struct json *json, int64_t *value_out)
{
	if (json_is_integer(unwrap(json))) {
		*value_out = json_integer_value(unwrap(json));
		return true;
	}
	double real;
	if (!json_to_double(json, &real) || !(real >= -0x1p63 && real < 0x1p63) ||
	    (double)(int64_t)real != real)
		return false;
	*value_out = (int64_t)real;
	return true;
}

bool json_to_double(const struct json *json, double *value_out)
{
	if (!json_is_number(unwrap(json)))
		return false;
	*value_out = json_number_value(unwrap(json));
	return true;
}
