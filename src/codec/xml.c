#include "codec/xml.h"

#include "base/utf8.h"

bool xml_allows(uint32_t c)
{
	return (c >= ' ' || c == '\t' || c == '\n') && c != 0x7f && c != 0xfffe && c != 0xffff;
}

void xml_add_escaped(struct buffer *out, struct span text)
{
	static const char *const entities[] = {
		['"'] = "&quot;", ['&'] = "&amp;", ['\''] = "&#39;", ['<'] = "&lt;", ['>'] = "&gt;",
	};
	while (text.len) {
		uint32_t c = utf8_next(&text);
		if (c < ARRAY_LEN(entities) && entities[c])
			buffer_add_string(out, entities[c]);
		else
			utf8_add_character(out, xml_allows(c) ? c : UTF8_REPLACEMENT);
	}
}
