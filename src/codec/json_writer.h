// codec/json_writer.h: writes JSON, with the commas in the right places.
//
// The output is valid UTF-8 with no raw control character, and is safe inside an HTML <script>:
// an invalid byte becomes U+FFFD, and <, > and & are escaped.
#pragma once

#include "base/buffer.h"

// Start from {.out = buffer}.
struct json_writer {
	struct buffer *out;
	bool needs_comma;
	bool breaks_line;
};

// `bracket` is '{' or '[' to open, and '}' or ']' to close.
void json_write_open(struct json_writer *json, char bracket);
void json_write_close(struct json_writer *json, char bracket);

// Returns the writer, for the value: json_write_integer(json_write_key(json, "flat"), 5).
struct json_writer *json_write_key(struct json_writer *json, const char *key);

void json_write_text(struct json_writer *json, struct span text);
void json_write_integer(struct json_writer *json, int64_t value);
void json_write_real(struct json_writer *json, double value); // null unless it is finite.
void json_write_bool(struct json_writer *json, bool value);
void json_write_null(struct json_writer *json);

// Puts whatever comes next on a new line.
void json_write_line_break(struct json_writer *json);
