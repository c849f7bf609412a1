#include "codec/base64.h"

static int digit_value(char c)
{
	if (char_is_letter(c))
		return c >= 'a' ? c - 'a' + 26 : c - 'A';
	if (char_is_digit(c))
		return c - '0' + 52;
	return c == '+' || c == '-' ? 62 : c == '/' || c == '_' ? 63 : -1;
}

bool base64_decode(struct span text, struct buffer *out)
{
	text = span_trim(text);
	while (span_strip_suffix(&text, "="))
		continue;
	unsigned bits = 0, bit_count = 0;
	for (size_t i = 0; i < text.len; i++) {
		if (char_is_space(text.data[i]))
			continue;
		int value = digit_value(text.data[i]);
		if (value < 0)
			return false;
		bits = (bits & 0xff) << 6 | (unsigned)value;
		bit_count += 6;
		if (bit_count >= 8) {
			bit_count -= 8;
			buffer_add_char(out, (char)(bits >> bit_count));
		}
	}
	return bit_count < 6;
}
