// base/buffer.h: bytes being put together. All zeros is an empty buffer.
#pragma once

#include <stdarg.h>

#include "base/span.h"

struct buffer {
	char *data;
	size_t len, cap;
	// If set, a full buffer is emptied through this in place of growing; see base/output.h.
	// So whoever is handed a buffer to write to only appends, and never reads it back.
	void (*drain)(struct buffer *buffer);
};

void buffer_deinit(struct buffer *buffer);
void buffer_grow(struct buffer *buffer, size_t extra);

// Returns room for `extra` bytes. The caller adds what it wrote to `len`.
static inline char *buffer_reserve(struct buffer *buffer, size_t extra)
{
	if (UNLIKELY(extra >= buffer->cap - buffer->len))
		buffer_grow(buffer, extra);
	return buffer->data + buffer->len;
}

static inline void buffer_add(struct buffer *buffer, struct span text)
{
	if (text.len)
		memcpy(buffer_reserve(buffer, text.len), text.data, text.len);
	buffer->len += text.len;
}

static inline void buffer_add_string(struct buffer *buffer, const char *text)
{
	buffer_add(buffer, (struct span){text, strlen(text)});
}

static inline void buffer_add_char(struct buffer *buffer, char c)
{
	*buffer_reserve(buffer, 1) = c;
	buffer->len++;
}

static inline size_t decimal_digit_count(uint64_t value)
{
	size_t count = 1;
	for (; value >= 100000; value /= 100000)
		count += 5;
	return count + (value >= 10) + (value >= 100) + (value >= 1000) + (value >= 10000);
}

void buffer_add_repeated(struct buffer *buffer, char c, size_t count);
void buffer_add_u64(struct buffer *buffer, uint64_t value);
void buffer_add_i64(struct buffer *buffer, int64_t value);

// Text from a profile may hold a NUL, where "%s" stops: add it with buffer_add().
PRINTF(2, 3) void buffer_printf(struct buffer *buffer, const char *format, ...);
PRINTF(2, 0) void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments);

// Both are valid until the buffer changes.
static inline struct span buffer_span(const struct buffer *buffer)
{
	return (struct span){buffer->data ? buffer->data : "", buffer->len};
}

const char *buffer_string(struct buffer *buffer);

// Hands over the NUL-terminated content, which the caller frees, and leaves the buffer empty.
char *buffer_take_string(struct buffer *buffer);
