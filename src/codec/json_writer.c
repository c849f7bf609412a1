#include "codec/json_writer.h"

#include <math.h>

#include "base/utf8.h"
#include "codec/number.h"

static void begin_value(struct json_writer *json)
{
	if (json->needs_comma)
		buffer_add_char(json->out, ',');
	if (json->breaks_line)
		buffer_add_char(json->out, '\n');
	json->needs_comma = true;
	json->breaks_line = false;
}

void json_write_open(struct json_writer *json, char bracket)
{
	begin_value(json);
	buffer_add_char(json->out, bracket);
	json->needs_comma = false;
}

void json_write_close(struct json_writer *json, char bracket)
{
	json->needs_comma = false;
	begin_value(json);
	buffer_add_char(json->out, bracket);
}

struct json_writer *json_write_key(struct json_writer *json, const char *key)
{
	json_write_text(json, span_of(key));
	buffer_add_char(json->out, ':');
	json->needs_comma = false;
	return json;
}

static bool is_plain(char c)
{
	return c >= ' ' && c < 0x7f && c != '"' && c != '\\' && c != '<' && c != '>' && c != '&';
}

void json_write_text(struct json_writer *json, struct span text)
{
	begin_value(json);
	buffer_add_char(json->out, '"');
	while (text.len) {
		size_t plain = 0;
		while (plain < text.len && is_plain(text.data[plain]))
			plain++;
		buffer_add(json->out, span_head(text, plain));
		text = span_skip(text, plain);
		if (text.len == 0)
			break;
		uint32_t c = utf8_next(&text);
		if (c == '"' || c == '\\')
			buffer_printf(json->out, "\\%c", (char)c);
		else if (c < 0xa0 || c == 0x2028 || c == 0x2029 || c == 0xfffe || c == 0xffff)
			buffer_printf(json->out, "\\u%04x", c);
		else
			utf8_add_character(json->out, c);
	}
	buffer_add_char(json->out, '"');
}

void json_write_integer(struct json_writer *json, int64_t value)
{
	begin_value(json);
	buffer_add_i64(json->out, value);
}

void json_write_real(struct json_writer *json, double value)
{
	begin_value(json);
	if (isfinite(value))
		number_add_shortest(json->out, value);
	else
		buffer_add_string(json->out, "null");
}

void json_write_bool(struct json_writer *json, bool value)
{
	begin_value(json);
	buffer_add_string(json->out, value ? "true" : "false");
}

void json_write_null(struct json_writer *json)
{
	begin_value(json);
	buffer_add_string(json->out, "null");
}

void json_write_line_break(struct json_writer *json)
{
	json->breaks_line = true;
}
