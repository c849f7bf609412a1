#include "codec/xml.h"

#include "base/utf8.h"

bool xml_allows(uint32_t c)
{
	return (c >= ' ' || c == '\t' || c == '\n') && c != 0x7f && c != 0xfffe && c != 0xffff;
}

static const char *const entities[] = {
	['"'] = "&quot;", ['&'] = "&amp;", ['\''] = "&#39;", ['<'] = "&lt;", ['>'] = "&gt;",
};

static const char *entity_for(uint32_t c)
{
	return c < ARRAY_LEN(entities) ? entities[c] : NULL;
}

static bool is_plain(uint8_t byte)
{
	return byte >= ' ' && byte < 0x7f && !entity_for(byte);
}

void xml_add_escaped(struct buffer *out, struct span text)
{
	while (text.len) {
		size_t plain = 0;
		while (plain < text.len && is_plain((uint8_t)text.data[plain]))
			plain++;
		buffer_add(out, span_head(text, plain));
		text = span_skip(text, plain);
		if (text.len == 0)
			break;
		uint32_t c = utf8_next(&text);
		if (entity_for(c))
			buffer_add_string(out, entity_for(c));
		else
			utf8_add_character(out, xml_allows(c) ? c : UTF8_REPLACEMENT);
	}
}
