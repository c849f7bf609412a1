#include "base/buffer.h"

#include <stdio.h>

#include "base/memory.h"

enum { DRAIN_BYTES = 128 << 10 };

void buffer_deinit(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){0};
}

void buffer_grow(struct buffer *buffer, size_t extra)
{
	if (buffer->drain && buffer->len >= DRAIN_BYTES) {
		buffer->drain(buffer);
		if (extra < buffer->cap - buffer->len)
			return;
	}
	size_t needed;
	if (__builtin_add_overflow(buffer->len + 1, extra, &needed))
		memory_exhausted();
	buffer->cap = MAX(needed, MAX(buffer->cap * 2, 128));
	buffer->data = memory_resize(buffer->data, buffer->cap, 1);
}

void buffer_add_repeated(struct buffer *buffer, char c, size_t count)
{
	memset(buffer_reserve(buffer, count), c, count);
	buffer->len += count;
}

void buffer_add_u64(struct buffer *buffer, uint64_t value)
{
	size_t count = decimal_digit_count(value);
	char *digits = buffer_reserve(buffer, count);
	buffer->len += count;
	for (; count; value /= 10)
		digits[--count] = (char)('0' + value % 10);
}

void buffer_add_i64(struct buffer *buffer, int64_t value)
{
	if (value < 0)
		buffer_add_char(buffer, '-');
	buffer_add_u64(buffer, magnitude(value));
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	buffer_vprintf(buffer, format, arguments);
	va_end(arguments);
}

void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments)
{
	va_list again;
	va_copy(again, arguments);
	char *room = buffer_reserve(buffer, 64);
	size_t room_len = buffer->cap - buffer->len;
	int len = vsnprintf(room, room_len, format, arguments);
	if (len < 0)
		memory_exhausted();
	if ((size_t)len >= room_len)
		vsnprintf(buffer_reserve(buffer, (size_t)len), (size_t)len + 1, format, again);
	buffer->len += (size_t)len;
	va_end(again);
}

const char *buffer_string(struct buffer *buffer)
{
	*buffer_reserve(buffer, 0) = '\0';
	return buffer->data;
}

char *buffer_take_string(struct buffer *buffer)
{
	buffer_string(buffer);
	buffer->len = buffer->cap = 0;
	return TAKE(buffer->data);
}
