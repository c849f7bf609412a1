// format/jfr/wire.h: how JFR writes numbers, strings and the frame of an event.
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

// Seven bits to a byte, the lowest first, but the ninth byte holds eight.
static inline uint64_t jfr_take_number(struct cursor *cur)
{
	uint64_t value = 0;
	for (unsigned shift = 0; shift < 56; shift += 7) {
		uint8_t byte = cursor_u8(cur);
		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	return value | (uint64_t)cursor_u8(cur) << 56;
}

// The number of some items that follow, each of a byte at least.
static inline size_t jfr_take_count(struct cursor *cur)
{
	uint64_t count = jfr_take_number(cur);
	if (count <= cursor_left(cur))
		return count;
	cursor_fail(cur, "a list is longer than its event");
	return 0;
}

// A string starts with one of these bytes.
enum jfr_encoding { JFR_NULL, JFR_EMPTY, JFR_POOLED, JFR_UTF8, JFR_UTF16, JFR_LATIN1 };

void jfr_skip_string(struct cursor *cur);

// Appends the string at `cur` in UTF-8, unless it is pooled. A very long one is cut short.
void jfr_add_string(struct buffer *out, struct cursor cur);

enum { JFR_METADATA_EVENT, JFR_CHECKPOINT_EVENT };

// Takes the next event off `cur`. Offsets in its body count from where those of `cur` do.
static inline bool jfr_take_event(struct cursor *cur, uint64_t *type_out, struct cursor *body_out)
{
	if (!cursor_left(cur))
		return false;
	struct cursor body = *cur;
	uint64_t size = jfr_take_number(&body);
	*type_out = jfr_take_number(&body);
	if (body.fault || size > cursor_left(cur) || size < (size_t)(body.pos - cur->pos)) {
		cursor_fail(cur, "an event has an impossible size");
		return false;
	}
	body.end = cur->pos += size;
	*body_out = body;
	return true;
}
