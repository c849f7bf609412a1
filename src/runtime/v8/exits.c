#include "runtime/v8/exits.h"

#include "base/cursor.h"

enum { MAX_DISTANCE = 256 };

// Relocations are written backwards, so those of the last exit come first. Each exit has the same
// four, with these places for their numbers.
enum { RECORD_SIZE = 21, RECORD_EXIT = 0, RECORD_INLINING = 9, RECORD_OFFSET = 15 };

static int32_t number_at(struct span record, size_t at)
{
	struct cursor cur = cursor_over(span_skip(record, at));
	return (int32_t)__builtin_bswap32(cursor_u32(&cur));
}

struct v8_position v8_exit_position(struct span relocations, uint64_t exit)
{
	uint64_t last = (uint32_t)number_at(relocations, RECORD_EXIT);
	struct span record = span_skip(relocations, (last - exit) * RECORD_SIZE);
	if (exit > last || record.len < RECORD_SIZE ||
	    (uint32_t)number_at(record, RECORD_EXIT) != exit)
		return (struct v8_position){-1, -1};
	return (struct v8_position){number_at(record, RECORD_OFFSET),
				    number_at(record, RECORD_INLINING)};
}

struct nearest {
	uint64_t offset, distance, exit;
};

// `end` is the offset just after an instruction.
static void consider(struct nearest *nearest, uint64_t end, uint64_t exit)
{
	uint64_t distance = magnitude((int64_t)(end - 1 - nearest->offset));
	if (distance < nearest->distance)
		*nearest = (struct nearest){nearest->offset, distance, exit};
}

// An entry has the return address of a call, the number of its exit plus one, and then what only
// V8 needs. The header says how many bytes each takes.
static void consider_calls(struct nearest *nearest, const struct v8_exit_sources *sources)
{
	struct cursor cur = cursor_over(sources->safepoints);
	uint32_t count = cursor_u32(&cur), format = cursor_u32(&cur);
	size_t registers_size = format >> 1 & 7, offset_size = format >> 4 & 7;
	size_t exit_size = format >> 7 & 7;
	bool has_exits = format & 1;
	cur = cursor_over(span_skip(sources->safepoints, sources->header_size));
	for (uint32_t i = 0; has_exits && i < count && cursor_left(&cur); i++) {
		uint64_t end = cursor_uint(&cur, offset_size), exit = cursor_uint(&cur, exit_size);
		cursor_take(&cur, offset_size + 1 + registers_size);
		if (exit)
			consider(nearest, end, exit - 1);
	}
}

// A check is a conditional jump to its exit.
static void consider_checks(struct nearest *nearest, const struct v8_exit_sources *sources)
{
	uint64_t first = nearest->offset - MIN(nearest->offset, MAX_DISTANCE);
	for (uint64_t at = first; at < nearest->offset + MAX_DISTANCE; at++) {
		struct cursor cur = cursor_over(span_skip(sources->code, at));
		if ((cursor_u16(&cur) & 0xf0ff) != 0x800f)
			continue;
		uint64_t distance = cursor_u32(&cur), end = at + cursor_offset(&cur);
		uint64_t into_exits = end + distance - sources->code.len;
		if (into_exits < sources->exits_size && into_exits % V8_EXIT_SIZE == 0)
			consider(nearest, end, into_exits / V8_EXIT_SIZE);
	}
}

uint64_t v8_exit_near(const struct v8_exit_sources *sources, uint64_t offset)
{
	struct nearest nearest = {offset, MAX_DISTANCE, UINT64_MAX};
	consider_calls(&nearest, sources);
	consider_checks(&nearest, sources);
	return nearest.exit;
}
