#include "format/paste/embedded_json.h"

#include "format/paste/prefix.h"
#include "format/text/lines.h"
#include "format/text/quoted.h"

// Code has braces too, but no key after them. A key on the next line may follow a prefix.
static bool opens_object(struct span after_brace)
{
	enum { REACH = 1024 };
	struct span rest = span_head(after_brace, REACH), line = SPAN("");
	span_next_line(&rest, &line);
	if (span_trim(line).len)
		return token_take(&line, "\"");
	return span_next_line(&rest, &line) && span_contains(line, "\":");
}

// `text` starts at the opening brace. No string goes on over a line break.
static size_t object_len(struct span text)
{
	size_t depth = 0;
	for (struct span rest = text, line, content; span_next_line(&rest, &line);) {
		if (line_is_fence(span_trim_left(line)))
			return (size_t)(line.data - text.data);
		while (line.len) {
			char c = line.data[0];
			line = span_skip(line, 1);
			if (c == '"')
				quoted_take(&line, &content);
			else if (c == '{')
				depth++;
			else if (c == '}' && --depth == 0)
				return (size_t)(line.data - text.data);
		}
	}
	return text.len;
}

bool embedded_json_next(struct span *rest, size_t reach, struct span *object_out)
{
	for (size_t at; (at = span_find_char(span_head(*rest, reach), '{')) != NOT_FOUND;) {
		struct span from_brace = span_skip(*rest, at);
		*rest = span_skip(from_brace, 1);
		reach -= at + 1;
		if (opens_object(*rest)) {
			*object_out = span_head(from_brace, object_len(from_brace));
			*rest = span_skip(from_brace, object_out->len);
			return true;
		}
	}
	return false;
}

void embedded_json_extract(struct buffer *out, struct span text, struct span object)
{
	struct span before = span_head(text, (size_t)(object.data - text.data));
	struct span pattern = span_skip(before, span_find_last_char(before, '\n') + 1);
	for (struct span line; span_next_line(&object, &line);) {
		if (out->len) {
			buffer_add_char(out, '\n');
			line = span_skip(line, prefix_match(pattern, line).len);
		}
		buffer_add(out, line);
	}
}
