#include "format/text/quoted.h"

#include "base/utf8.h"

bool quoted_take(struct span *rest, struct span *content_out)
{
	size_t len = 0;
	while (len < rest->len && rest->data[len] != '"')
		len += rest->data[len] == '\\' ? 2 : 1;
	bool is_closed = len < rest->len;
	*content_out = span_head(*rest, len);
	*rest = span_skip(*rest, len + 1);
	return is_closed;
}

// If the two UTF-16 units are a pair, the first becomes their character.
static bool join_surrogates(uint32_t *high, uint32_t low)
{
	if (*high >> 10 != 0xd800 >> 10 || low >> 10 != 0xdc00 >> 10)
		return false;
	*high = 0x10000 + ((*high & 0x3ff) << 10 | (low & 0x3ff));
	return true;
}

static bool take_code(struct span *rest, const char *mark, size_t digits, uint32_t *code_out)
{
	struct span after = *rest;
	uint64_t code;
	if (!span_strip_prefix(&after, mark) || after.len < digits ||
	    !span_to_u64(span_head(after, digits), 16, &code))
		return false;
	*rest = span_skip(after, digits);
	*code_out = (uint32_t)code;
	return true;
}

// `rest` starts after the backslash.
static void decode_escape(struct buffer *out, struct span *rest)
{
	static const char letters[] = "abfnrtv\"\\/", meanings[] = "\a\b\f\n\r\t\v\"\\/";
	size_t letter = rest->len ? span_find_char(span_of(letters), rest->data[0]) : NOT_FOUND;
	uint32_t code, low;
	if (letter != NOT_FOUND) {
		buffer_add_char(out, meanings[letter]);
		*rest = span_skip(*rest, 1);
	} else if (take_code(rest, "x", 2, &code)) {
		buffer_add_char(out, (char)code);
	} else if (take_code(rest, "u", 4, &code) || take_code(rest, "U", 8, &code)) {
		struct span after = *rest;
		if (take_code(&after, "\\u", 4, &low) && join_surrogates(&code, low))
			*rest = after;
		utf8_add_character(out, code);
	} else {
		buffer_add_char(out, '\\');
	}
}

void quoted_decode(struct buffer *out, struct span content)
{
	struct span plain;
	while (span_cut(content, "\\", &plain, &content)) {
		buffer_add(out, plain);
		decode_escape(out, &content);
	}
	buffer_add(out, plain);
}
