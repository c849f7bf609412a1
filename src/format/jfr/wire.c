#include "format/jfr/wire.h"

#include "base/utf8.h"
#include "runtime/hotspot/jvm.h"

// A few bytes can refer to a string, so without a limit a small file could name gigabytes.
enum { LONGEST_STRING = 4096 };

void jfr_skip_string(struct cursor *cur)
{
	switch (cursor_u8(cur)) {
	case JFR_NULL:
	case JFR_EMPTY:
		break;
	case JFR_POOLED:
		jfr_take_number(cur);
		break;
	case JFR_UTF8:
	case JFR_LATIN1:
		cursor_take(cur, jfr_take_number(cur));
		break;
	case JFR_UTF16:
		for (size_t left = jfr_take_count(cur); left; left--)
			jfr_take_number(cur);
		break;
	default:
		cursor_fail(cur, "a string has an unknown encoding");
	}
}

// The JVM encodes each half of a UTF-16 pair by itself, in three bytes that start with ED.
static void add_utf8(struct buffer *out, struct span text)
{
	uint32_t pending = 0;
	for (size_t at; (at = span_find_char(text, '\xed')) != NOT_FOUND && at + 3 <= text.len;) {
		buffer_add(out, span_head(text, at));
		uint32_t low_bits = (text.data[at + 1] & 0x3fU) << 6 | (text.data[at + 2] & 0x3fU);
		jvm_add_utf16(out, 0xd000 | low_bits, &pending);
		text = span_skip(text, at + 3);
	}
	buffer_add(out, text);
}

void jfr_add_string(struct buffer *out, struct cursor cur)
{
	uint8_t encoding = cursor_u8(&cur);
	if (encoding < JFR_UTF8)
		return;
	size_t len = jfr_take_count(&cur);
	len = MIN(len, LONGEST_STRING);
	uint32_t pending = 0;
	if (encoding == JFR_UTF8)
		add_utf8(out, cursor_take(&cur, len));
	else if (encoding == JFR_UTF16)
		while (len--)
			jvm_add_utf16(out, (uint16_t)jfr_take_number(&cur), &pending);
	else
		while (len--)
			utf8_add_character(out, cursor_u8(&cur));
}
