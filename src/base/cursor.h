// base/cursor.h: reads untrusted bytes without overrunning them.
// The first fault sticks and later reads come back empty, so a decoder checks once per record.
#pragma once

#include <endian.h>

#include "base/span.h"

struct cursor {
	const uint8_t *start, *pos, *end;
	const char *fault; // Static text, or NULL while all is well.
	size_t fault_offset;
};

static inline struct cursor cursor_over(struct span input)
{
	const uint8_t *start = (const uint8_t *)(input.data ? input.data : "");
	return (struct cursor){.start = start, .pos = start, .end = start + input.len};
}

static inline size_t cursor_left(const struct cursor *cur)
{
	return (size_t)(cur->end - cur->pos);
}

static inline size_t cursor_offset(const struct cursor *cur)
{
	return (size_t)(cur->pos - cur->start);
}

// What has not been read yet.
static inline struct span cursor_rest(const struct cursor *cur)
{
	return (struct span){(const char *)cur->pos, cursor_left(cur)};
}

static inline void cursor_fail(struct cursor *cur, const char *why)
{
	if (!cur->fault) {
		cur->fault = why;
		cur->fault_offset = cursor_offset(cur);
	}
	cur->pos = cur->end; // Ends every loop that runs while bytes remain.
}

// The result borrows from the cursor's input.
static inline struct span cursor_take(struct cursor *cur, uint64_t len)
{
	if (UNLIKELY(len > cursor_left(cur))) {
		cursor_fail(cur, "truncated: a field runs past the end");
		len = 0;
	}
	cur->pos += len;
	return (struct span){(const char *)cur->pos - len, len};
}

// A little-endian number of 1 to 8 bytes.
static inline uint64_t cursor_uint(struct cursor *cur, size_t size)
{
	struct span bytes = cursor_take(cur, size);
	uint64_t value = 0;
	if (LIKELY(bytes.len == size))
		memcpy(&value, bytes.data, size);
	return le64toh(value);
}

static inline uint8_t cursor_u8(struct cursor *cur)
{
	return (uint8_t)cursor_uint(cur, 1);
}

static inline uint16_t cursor_u16(struct cursor *cur)
{
	return (uint16_t)cursor_uint(cur, 2);
}

static inline uint32_t cursor_u32(struct cursor *cur)
{
	return (uint32_t)cursor_uint(cur, 4);
}

static inline uint64_t cursor_u64(struct cursor *cur)
{
	return cursor_uint(cur, 8);
}

// An unsigned LEB128 number, as protobuf, DWARF and Go's tables write it.
static inline uint64_t cursor_varint(struct cursor *cur)
{
	if (LIKELY(cur->pos < cur->end && *cur->pos < 0x80))
		return *cur->pos++;
	uint64_t value = 0;
#pragma GCC unroll 4
	for (unsigned shift = 0; shift < 70; shift += 7) {
		if (UNLIKELY(cur->pos == cur->end))
			break;
		uint8_t byte = *cur->pos++;
		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	cursor_fail(cur, cursor_left(cur) ? "a number is longer than 64 bits"
					  : "truncated: a number runs past the end");
	return 0;
}
