#include "runtime/v8/positions.h"

#include "base/cursor.h"

struct v8_position v8_position_unpack(uint64_t packed)
{
	enum { IS_EXTERNAL = 1, OFFSET_BITS = 30, INLINING_BITS = 16 };
	int32_t offset = (int32_t)(packed >> 1 & ((1U << OFFSET_BITS) - 1));
	int32_t inlining = (int32_t)(packed >> (1 + OFFSET_BITS) & ((1U << INLINING_BITS) - 1));
	return (struct v8_position){packed & IS_EXTERNAL ? -1 : offset - 1, inlining - 1};
}

// An entry is two differences, each with its sign in the lowest bit. That of the code offset only
// tells statements from expressions.
struct v8_position v8_position_at(struct span table, int64_t code_offset)
{
	struct cursor cur = cursor_over(table);
	uint64_t packed = 0;
	for (int64_t at = -1; cursor_left(&cur);) {
		at += (uint32_t)cursor_varint(&cur) >> 1;
		uint64_t change = cursor_varint(&cur);
		if (cur.fault || at > code_offset)
			break;
		packed += change >> 1 ^ -(change & 1);
	}
	return v8_position_unpack(packed);
}

// A prefix, with or without a breakpoint, makes the operands of the next bytecode wider.
static size_t bytecode_size(struct span bytecode, struct span sizes)
{
	enum { WIDTHS = 3, PREFIXES = 4 };
	struct cursor cur = cursor_over(bytecode);
	size_t opcode = cursor_u8(&cur), width = opcode < PREFIXES ? 1 + opcode % 2 : 0;
	opcode = width ? cursor_u8(&cur) : opcode;
	size_t count = sizes.len / WIDTHS;
	if (cur.fault || opcode >= count)
		return 0;
	return (size_t)(width != 0) + (uint8_t)sizes.data[width * count + opcode];
}

// The table has the size of the prologue, and then that of the code for each bytecode.
int64_t v8_baseline_bytecode_offset(struct span table, struct span bytecode, struct span sizes,
				    uint64_t code_offset)
{
	struct cursor cur = cursor_over(table);
	uint64_t end = cursor_varint(&cur);
	for (size_t at = 0, size = 1; end <= code_offset && size && cursor_left(&cur); at += size) {
		end += cursor_varint(&cur);
		if (code_offset < end)
			return (int64_t)at;
		size = bytecode_size(span_skip(bytecode, at), sizes);
	}
	return -1;
}
