#include "format/paste/encoding.h"

#include <iconv.h>

// Without a byte order mark, the text must start in ASCII.
static const char *name_utf16(struct span bytes)
{
	enum { ASCII_BYTES = 16 };
	if (span_starts_with(bytes, "\xff\xfe") || span_starts_with(bytes, "\xfe\xff"))
		return "UTF-16";
	bool is_big_endian = bytes.len && !bytes.data[0];
	for (size_t i = 0; i < ASCII_BYTES; i++)
		if (i == bytes.len ||
		    (i % 2 == is_big_endian ? bytes.data[i] < '\t' : bytes.data[i]))
			return NULL;
	return is_big_endian ? "UTF-16BE" : "UTF-16LE";
}

struct error *encoding_to_utf8(struct text *text)
{
	const char *encoding = name_utf16(text->span);
	if (encoding) {
		iconv_t converter = iconv_open("UTF-8//IGNORE", encoding);
		if ((intptr_t)converter == -1)
			return error_new("the text is UTF-16, which this system's iconv lacks");
		struct buffer out = {0};
		size_t left = text->span.len, size = 2 * left, room = size;
		char *from = (char *)text->span.data, *to = buffer_reserve(&out, size);
		iconv(converter, &from, &left, &to, &room); // It leaves out only half characters.
		iconv_close(converter);
		out.len = size - room;
		text_replace(text, out);
	}
	while (span_strip_prefix(&text->span, "\xef\xbb\xbf"))
		continue;
	return NULL;
}
