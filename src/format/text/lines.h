// format/text/lines.h: what readers of text share: lines with their numbers, and small tokens.
#pragma once

#include "base/error.h"
#include "base/span.h"

// Start from {.rest = text}. A copy looks ahead without moving the original.
struct lines {
	struct span rest;
	struct span line; // The current one, without its line break.
	size_t number;	  // Of the current line, from 1.
};

// At the end it returns false, and the current line is empty.
static inline bool lines_next(struct lines *lines)
{
	if (!span_next_line(&lines->rest, &lines->line)) {
		lines->line = SPAN("");
		return false;
	}
	lines->number++;
	return true;
}

// Moves to the next line that passes the test when trimmed, and trims it.
static inline bool lines_seek(struct lines *lines, bool (*test)(struct span line))
{
	while (lines_next(lines)) {
		lines->line = span_trim(lines->line);
		if (test(lines->line))
			return true;
	}
	return false;
}

// Whether it opens or closes a code block of Markdown. The line comes trimmed.
static inline bool line_is_fence(struct span line)
{
	return span_starts_with(line, "```") || span_starts_with(line, "~~~");
}

// Whether only white space follows the current line, in the text or in its code block.
static inline bool lines_at_last(const struct lines *lines)
{
	struct span rest = span_trim_left(lines->rest);
	return !rest.len || line_is_fence(rest);
}

// Whether the text ends in the current line, without a line break.
static inline bool lines_at_open_end(const struct lines *lines)
{
	return lines->number && lines->rest.len == 0 && lines->rest.data[-1] != '\n';
}

// Puts the current line's number before the message. Takes `err` over, and passes NULL through.
static inline MUST_USE struct error *lines_blame(const struct lines *lines, struct error *err)
{
	return err ? error_wrap(err, "line %zu", lines->number) : NULL;
}

static inline bool char_is_hex(char c)
{
	return char_is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'f');
}

static inline bool char_is_alphanumeric(char c)
{
	return char_is_digit(c) || char_is_letter(c);
}

// Takes the bytes that pass the test off the front, which may be none.
static inline struct span token_take_while(struct span *rest, bool (*test)(char c))
{
	size_t len = 0;
	while (len < rest->len && test(rest->data[len]))
		len++;
	struct span taken = span_head(*rest, len);
	*rest = span_skip(*rest, len);
	return taken;
}

// The list's words are separated by blanks.
static inline bool token_is_among(struct span word, const char *list)
{
	for (struct span rest = span_of(list), item; span_next_word(&rest, &item);)
		if (span_equal(word, item))
			return true;
	return false;
}

// Takes white space off the front, and says whether there was any.
static inline bool token_take_space(struct span *rest)
{
	return token_take_while(rest, char_is_space).len > 0;
}

// Takes optional white space and then `word`, or nothing.
static inline bool token_take(struct span *rest, const char *word)
{
	struct span after = *rest;
	token_take_space(&after);
	if (!span_strip_prefix(&after, word))
		return false;
	*rest = after;
	return true;
}

// Takes optional white space and then decimal digits. Returns the digits, which may be none.
static inline struct span token_take_digits(struct span *rest)
{
	token_take_space(rest);
	return token_take_while(rest, char_is_digit);
}

// Takes "0x" and a number off the front, or nothing.
static inline bool token_take_address(struct span *rest, uint64_t *address_out)
{
	struct span after = *rest;
	if (!token_take(&after, "0x") || !span_take_u64(&after, 16, address_out))
		return false;
	*rest = after;
	return true;
}

// Takes ":NUMBER" off the end, as in "FILE:LINE", or nothing.
static inline bool token_strip_line_number(struct span *place, int64_t *number_out)
{
	size_t start = place->len;
	while (start > 0 && char_is_digit(place->data[start - 1]))
		start--;
	if (start < 2 || place->data[start - 1] != ':' ||
	    !span_to_i64(span_skip(*place, start), number_out))
		return false;
	place->len = start - 1;
	return true;
}
