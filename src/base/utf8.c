#include "base/utf8.h"

// Returns the length of the valid sequence at the start of `text`, or 0.
static size_t decode(struct span text, uint32_t *character_out)
{
	static const uint32_t smallest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};

	uint8_t lead = (uint8_t)text.data[0];
	*character_out = lead;
	if (lead < 0x80)
		return 1;
	size_t len = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
	if (lead < 0xc0 || lead > 0xf4 || len > text.len)
		return 0;
	uint32_t character = lead & (0x7fU >> len);
	for (size_t i = 1; i < len; i++) {
		if ((text.data[i] & 0xc0) != 0x80)
			return 0;
		character = character << 6 | (text.data[i] & 0x3f);
	}
	bool is_surrogate = character >= 0xd800 && character <= 0xdfff;
	*character_out = character;
	return character < smallest[len] || character > 0x10ffff || is_surrogate ? 0 : len;
}

uint32_t utf8_next(struct span *rest)
{
	uint32_t character;
	size_t len = decode(*rest, &character);
	*rest = span_skip(*rest, MAX(len, 1));
	return len ? character : UTF8_REPLACEMENT;
}

static bool is_ascii(struct span text)
{
	uint8_t bits = 0;
	for (size_t i = 0; i < text.len; i++)
		bits |= (uint8_t)text.data[i];
	return bits < 0x80;
}

size_t utf8_count(struct span text)
{
	if (is_ascii(text))
		return text.len;
	size_t count = 0;
	for (; text.len; count++)
		utf8_next(&text);
	return count;
}

bool utf8_is_valid(struct span text)
{
	if (is_ascii(text))
		return true;
	while (text.len) {
		uint32_t character;
		size_t len = decode(text, &character);
		if (!len)
			return false;
		text = span_skip(text, len);
	}
	return true;
}

void utf8_add_character(struct buffer *out, uint32_t character)
{
	if (character < 0x80) {
		buffer_add_char(out, (char)character);
		return;
	}
	int tail = character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
	buffer_add_char(out, (char)(0xff80U >> tail | character >> 6 * tail));
	while (tail--)
		buffer_add_char(out, (char)(0x80 | (character >> 6 * tail & 0x3f)));
}

void utf8_add_repaired(struct buffer *out, struct span text)
{
	while (text.len)
		utf8_add_character(out, utf8_next(&text));
}

void utf8_add_printable(struct buffer *out, struct span text)
{
	while (text.len) {
		uint32_t c;
		size_t len = decode(text, &c);
		bool is_control = (c < ' ' && c != '\t' && c != '\n') || (c >= 0x7f && c < 0xa0);
		struct span bytes = span_head(text, MAX(len, 1));
		if (len && !is_control)
			buffer_add(out, bytes);
		else
			for (size_t i = 0; i < bytes.len; i++)
				buffer_printf(out, "\\x%02x", (uint8_t)bytes.data[i]);
		text = span_skip(text, bytes.len);
	}
}

static void add_padding(struct buffer *buffer, struct span text, size_t width)
{
	size_t characters = utf8_count(text);
	if (characters < width)
		buffer_add_repeated(buffer, ' ', width - characters);
}

void utf8_add_right_aligned(struct buffer *buffer, struct span text, size_t width)
{
	add_padding(buffer, text, width);
	buffer_add(buffer, text);
}

void utf8_add_left_aligned(struct buffer *buffer, struct span text, size_t width)
{
	buffer_add(buffer, text);
	add_padding(buffer, text, width);
}
