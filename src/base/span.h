// base/span.h: a borrowed run of bytes. It may hold NULs, and need not end in one.
#pragma once

#include <string.h>

#include "base/macros.h"

struct span {
	const char *data;
	size_t len;
};

#define SPAN(literal) ((struct span){.data = "" literal, .len = sizeof(literal) - 1})

// The two arguments that "%.*s" takes.
#define SPAN_ARG(span) (int)(span).len, (span).data ? (span).data : ""

#define NOT_FOUND SIZE_MAX

static inline bool char_is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline bool char_is_letter(char c)
{
	return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

// Blank, tab, line break, vertical tab, form feed or carriage return.
static inline bool char_is_space(char c)
{
	return c == ' ' || (c >= '\t' && c <= '\r');
}

// NULL gives the empty span.
static inline struct span span_of(const char *text)
{
	return text ? (struct span){text, strlen(text)} : SPAN("");
}

// The first `len` bytes, or all if there are fewer.
static inline struct span span_head(struct span text, size_t len)
{
	return (struct span){text.data, MIN(len, text.len)};
}

// What follows the first `len` bytes.
static inline struct span span_skip(struct span text, size_t len)
{
	len = MIN(len, text.len);
	return len ? (struct span){text.data + len, text.len - len} : text;
}

static inline bool span_equal(struct span a, struct span b)
{
	return a.len == b.len && (a.len == 0 || memcmp(a.data, b.data, a.len) == 0);
}

static inline bool span_is(struct span text, const char *expected)
{
	return span_equal(text, span_of(expected));
}

// Bytewise order.
static inline int span_compare(struct span a, struct span b)
{
	int order = a.len && b.len ? memcmp(a.data, b.data, MIN(a.len, b.len)) : 0;
	return order ? order : COMPARE(a.len, b.len);
}

static inline bool span_starts_with(struct span text, const char *prefix)
{
	return span_is(span_head(text, strlen(prefix)), prefix);
}

static inline bool span_ends_with(struct span text, const char *suffix)
{
	size_t len = strlen(suffix);
	return text.len >= len && span_is(span_skip(text, text.len - len), suffix);
}

// Removes the prefix, and says whether it was there.
static inline bool span_strip_prefix(struct span *text, const char *prefix)
{
	if (!span_starts_with(*text, prefix))
		return false;
	*text = span_skip(*text, strlen(prefix));
	return true;
}

static inline bool span_strip_suffix(struct span *text, const char *suffix)
{
	if (!span_ends_with(*text, suffix))
		return false;
	text->len -= strlen(suffix);
	return true;
}

// The searches return an offset, or NOT_FOUND.
static inline size_t span_find_char(struct span text, char c)
{
	const char *found = text.len ? memchr(text.data, c, text.len) : NULL;
	return found ? (size_t)(found - text.data) : NOT_FOUND;
}

size_t span_find_last_char(struct span text, char c);
size_t span_find(struct span text, struct span needle);

static inline bool span_contains(struct span text, const char *needle)
{
	return span_find(text, span_of(needle)) != NOT_FOUND;
}

// Takes the text before the next separator off `rest`. Returns false once nothing is left, so a
// separator at the very end opens no further field.
static inline bool span_next_field(struct span *rest, char separator, struct span *field_out)
{
	if (rest->len == 0)
		return false;
	*field_out = span_head(*rest, span_find_char(*rest, separator));
	*rest = span_skip(*rest, field_out->len + 1);
	return true;
}

// The line comes without its LF or CRLF.
static inline bool span_next_line(struct span *rest, struct span *line_out)
{
	if (!span_next_field(rest, '\n', line_out))
		return false;
	if (line_out->len && line_out->data[line_out->len - 1] == '\r')
		line_out->len--;
	return true;
}

// Takes the next run of non-space bytes off `rest`.
bool span_next_word(struct span *rest, struct span *word_out);

// Splits at the first separator. Without one it returns false, and all is `before`.
bool span_cut(struct span text, const char *separator, struct span *before_out,
	      struct span *after_out);

// As much of `a` as `b` starts with too.
struct span span_common_start(struct span a, struct span b);

struct span span_trim_left(struct span text);
struct span span_trim_right(struct span text);
struct span span_trim(struct span text);

// Takes digits of base 8, 10 or 16 off the front. With none, or on overflow, it takes nothing.
bool span_take_u64(struct span *rest, unsigned base, uint64_t *value_out);

// These want the whole text to be the number. The signed one is decimal, with an optional sign.
bool span_to_u64(struct span text, unsigned base, uint64_t *value_out);
bool span_to_i64(struct span text, int64_t *value_out);
bool span_to_double(struct span text, double *value_out);

// A NUL-terminated copy, which the caller frees.
char *span_to_string(struct span text);
