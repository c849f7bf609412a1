// codec/json.h: reads JSON into a tree. Each accessor takes NULL, or a value of another kind, and
// then answers with nothing, so a path can be followed without a check at each step.
#pragma once

#include "base/error.h"
#include "base/span.h"

struct json;

// The text must be one value. Invalid UTF-8 becomes U+FFFD. The caller owns the result.
struct error *json_parse(struct span text, struct json **json_out);

// Destroys a result of json_parse() and all that was borrowed from it. NULL does nothing.
void json_destroy(struct json *json);

static inline void json_destroyp(struct json **json)
{
	json_destroy(*json);
}

enum json_kind {
	JSON_KIND_NONE, // Missing, or null.
	JSON_KIND_FLAG,
	JSON_KIND_NUMBER,
	JSON_KIND_TEXT,
	JSON_KIND_ARRAY,
	JSON_KIND_OBJECT,
};

enum json_kind json_kind_of(const struct json *json);

const struct json *json_member(const struct json *object, const char *key);

// Walks an object in the order of its text. Start from {.object = object}.
struct json_members {
	const struct json *object;
	void *position;
	struct span key;
	const struct json *value;
};

bool json_next_member(struct json_members *members);

size_t json_item_count(const struct json *array);
const struct json *json_item(const struct json *array, size_t index);

// A NUL follows it.
struct span json_text(const struct json *json);

bool json_flag(const struct json *json);

// These leave the result alone if the value is no such number. 3.0 counts as whole.
bool json_to_i64(const struct json *json, int64_t *value_out);
bool json_to_double(const struct json *json, double *value_out);
