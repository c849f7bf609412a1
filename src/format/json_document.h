// format/json_document.h: finds the JSON object that a text consists of, or shows in a code block.
#pragma once

#include "format/lines.h"

// The empty span if there is none.
static inline struct span json_document(struct span text)
{
	enum { MOST_PROSE_BYTES = 16 * 1024 };
	if (span_starts_with(span_trim_left(text), "{"))
		return text;
	struct span rest =
		span_skip(text, span_find(span_head(text, MOST_PROSE_BYTES), SPAN("```")));
	struct span fence;
	if (!span_next_line(&rest, &fence) || !span_starts_with(span_trim_left(rest), "{"))
		return SPAN("");
	return span_head(rest, span_find(rest, SPAN("\n```")));
}
