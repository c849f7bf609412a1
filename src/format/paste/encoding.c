#include "format/paste/encoding.h"

#include "base/utf8.h"

bool encoding_join_surrogates(uint32_t *high, uint32_t low)
{
	if (*high >> 10 != 0xd800 >> 10 || low >> 10 != 0xdc00 >> 10)
		return false;
	*high = 0x10000 + ((*high & 0x3ff) << 10 | (low & 0x3ff));
	return true;
}

static uint32_t unit_at(struct span bytes, size_t index, bool is_big_endian)
{
	const uint8_t *unit = (const uint8_t *)bytes.data + 2 * index;
	return (uint32_t)unit[!is_big_endian] << 8 | unit[is_big_endian];
}

static bool is_utf16(struct span bytes, bool is_big_endian)
{
	enum { UNITS_TO_TRY = 8 };
	if (bytes.len >= 2 && unit_at(bytes, 0, is_big_endian) == 0xfeff)
		return true;
	if (bytes.len / 2 < UNITS_TO_TRY)
		return false;
	for (size_t i = 0; i < UNITS_TO_TRY; i++) {
		uint32_t unit = unit_at(bytes, i, is_big_endian);
		if (unit > '~' || (unit < ' ' && !char_is_space((char)unit)))
			return false;
	}
	return true;
}

static void convert_utf16(struct text *text, bool is_big_endian)
{
	struct buffer out = {0};
	size_t count = text->span.len / 2;
	buffer_reserve(&out, count);
	for (size_t i = 0; i < count; i++) {
		uint32_t character = unit_at(text->span, i, is_big_endian);
		if (i + 1 < count &&
		    encoding_join_surrogates(&character, unit_at(text->span, i + 1, is_big_endian)))
			i++;
		utf8_add_character(&out, character);
	}
	text_replace(text, out);
}

void encoding_to_utf8(struct text *text)
{
	if (is_utf16(text->span, false))
		convert_utf16(text, false);
	else if (is_utf16(text->span, true))
		convert_utf16(text, true);
	while (span_strip_prefix(&text->span, "\xef\xbb\xbf"))
		continue;
}
