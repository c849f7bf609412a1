#include "object/demangle/js_name.h"

void js_name_add_file(struct buffer *out, struct span url)
{
	if (!span_strip_prefix(&url, "file://")) {
		buffer_add(out, url);
		return;
	}
	if (span_starts_with(url, "localhost/"))
		span_strip_prefix(&url, "localhost");
	// A module that is imported as "a.mjs?v=2" is still that file.
	url = span_head(url, MIN(span_find_char(url, '?'), span_find_char(url, '#')));
	for (size_t i = 0; i < url.len; i++) {
		uint64_t byte = 0;
		bool is_escape = url.data[i] == '%' && i + 2 < url.len &&
				 span_to_u64(span_head(span_skip(url, i + 1), 2), 16, &byte);
		buffer_add_char(out, (char)(is_escape ? (char)byte : url.data[i]));
		i += is_escape ? 2 : 0;
	}
}
