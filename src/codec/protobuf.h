// codec/protobuf.h: the protobuf wire format.
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

enum wire_type { WIRE_VARINT = 0, WIRE_FIXED64 = 1, WIRE_BYTES = 2, WIRE_FIXED32 = 5 };

enum { MAX_VARINT_BYTES = 10 };

struct field {
	uint64_t number;
	enum wire_type type;
	uint64_t value;	   // Of the numeric types.
	struct span bytes; // Of WIRE_BYTES. It borrows from the cursor's input.
};

// Returns false at the end of the message, or on a fault, which the cursor keeps.
static ALWAYS_INLINE bool protobuf_next(struct cursor *cur, struct field *field)
{
	if (cur->pos == cur->end)
		return false;
	uint64_t tag = cursor_varint(cur);
	*field = (struct field){.number = tag >> 3, .type = (enum wire_type)(tag & 7)};
	if (field->type == WIRE_VARINT)
		field->value = cursor_varint(cur);
	else if (field->type == WIRE_BYTES)
		field->bytes = cursor_take(cur, cursor_varint(cur));
	else if (field->type == WIRE_FIXED64 || field->type == WIRE_FIXED32)
		field->value = cursor_uint(cur, field->type == WIRE_FIXED64 ? 8 : 4);
	else
		cursor_fail(cur, "a field has an unknown wire type");
	return !cur->fault;
}

// Passes over the next field's tag if it is this one. The number is below 16. Writers put fields in
// order, so asking for them in order is faster than protobuf_next(), which can then take the rest.
static ALWAYS_INLINE bool protobuf_expect(struct cursor *cur, unsigned number, enum wire_type type)
{
	if (cur->pos == cur->end || *cur->pos != (number << 3 | type))
		return false;
	cur->pos++;
	return true;
}

// A varint, with no branch between one byte and two: for ids and lines that cannot be predicted.
static ALWAYS_INLINE uint64_t protobuf_small_varint(struct cursor *cur)
{
	const uint8_t *first = cur->pos;
	if (UNLIKELY(first == cur->end))
		return cursor_varint(cur);
	uint64_t has_second = *first >> 7;
	const uint8_t *last = first + has_second;
	if (UNLIKELY(last == cur->end || *last >= 0x80))
		return cursor_varint(cur);
	cur->pos = last + 1;
	return (*first & 0x7f) | (*last & -has_second) << 7;
}

// The value of a field that must be a varint.
static inline uint64_t protobuf_number(struct cursor *cur, const struct field *field)
{
	if (UNLIKELY(field->type != WIRE_VARINT))
		cursor_fail(cur, "a field that should be a number is not one");
	return field->value;
}

// The content of a field that must be a string or a message.
static inline struct span protobuf_bytes(struct cursor *cur, const struct field *field)
{
	if (UNLIKELY(field->type != WIRE_BYTES))
		cursor_fail(cur, "a field that should be a message is a number");
	return field->bytes;
}

// Writes at most MAX_VARINT_BYTES, and returns the end.
static inline char *protobuf_put_varint(char *at, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*at++ = (char)(value | 0x80);
	*at++ = (char)value;
	return at;
}

// The same, but with no branch up to three bytes: the lengths of a stack's ids cannot be predicted.
static inline char *protobuf_put_id(char *at, uint64_t id)
{
	if (UNLIKELY(id >> 21))
		return protobuf_put_varint(at, id);
	uint32_t has_second = id >= 1 << 7, has_third = id >= 1 << 14;
	uint32_t groups = (uint32_t)(id + (id & ~UINT64_C(0x7f)) + 2 * (id & ~UINT64_C(0x3fff)));
	memcpy(at, &(uint32_t){htole32(groups | has_second << 7 | has_third << 15)},
	       sizeof(groups));
	return at + 1 + has_second + has_third;
}

static inline void protobuf_add_varint(struct buffer *out, uint64_t value)
{
	char *end = protobuf_put_varint(buffer_reserve(out, MAX_VARINT_BYTES), value);
	out->len = (size_t)(end - out->data);
}

// A 0 is left out.
static inline void protobuf_add_number(struct buffer *out, unsigned number, uint64_t value)
{
	if (value) {
		protobuf_add_varint(out, number << 3 | WIRE_VARINT);
		protobuf_add_varint(out, value);
	}
}

static inline void protobuf_add_bytes(struct buffer *out, unsigned number, struct span bytes)
{
	protobuf_add_varint(out, number << 3 | WIRE_BYTES);
	protobuf_add_varint(out, bytes.len);
	buffer_add(out, bytes);
}

// Adds what `message` holds as a field, and empties it for the next one.
static inline void protobuf_add_message(struct buffer *out, unsigned number, struct buffer *message)
{
	protobuf_add_bytes(out, number, buffer_span(message));
	message->len = 0;
}
