// format/paste/text.h: the input on its way through the clean-up of text as people save it.
// Each step first looks whether it is needed, so clean text is never copied.
#pragma once

#include "base/buffer.h"

// Start from {.span = input}.
struct text {
	struct span span;
	struct buffer storage; // Of `span`, once a step has rewritten it.
};

static inline void text_deinit(struct text *text)
{
	buffer_deinit(&text->storage);
}

// Takes the buffer over.
static inline void text_replace(struct text *text, struct buffer rewritten)
{
	text_deinit(text);
	*text = (struct text){buffer_span(&rewritten), rewritten};
}

// `trial` started from {.span = text->span}, and is taken over.
static inline void text_adopt(struct text *text, struct text *trial)
{
	if (trial->span.data != text->span.data || trial->span.len != text->span.len)
		text_replace(text, trial->storage);
	*trial = (struct text){0};
}

// Ends a rewritten line as the original ended: a missing last line break tells of a cut.
static inline void text_end_line(struct buffer *out, struct span rest)
{
	if (rest.len || rest.data[-1] == '\n')
		buffer_add_char(out, '\n');
}
