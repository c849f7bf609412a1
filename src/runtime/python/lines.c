#include "runtime/python/lines.h"

#include "base/cursor.h"

// Pairs of bytes: how far on the next line starts, and by how much it differs.
static int64_t line_by_starts(struct cursor cur, int64_t line, int64_t offset)
{
	for (int64_t start = 0; cursor_left(&cur) >= 2;) {
		start += cursor_u8(&cur);
		if (start > offset)
			break;
		line += (int8_t)cursor_u8(&cur);
	}
	return line;
}

// Pairs of bytes: the length of a run, and by how much its line differs.
static int64_t line_by_lengths(struct cursor cur, int64_t line, int64_t offset)
{
	enum { NO_LINE = -128 };
	for (int64_t end = 0; end <= offset && cursor_left(&cur) >= 2;) {
		end += cursor_u8(&cur);
		int change = (int8_t)cursor_u8(&cur); // NOLINT(bugprone-signed-char-misuse)
		line += change == NO_LINE ? 0 : change;
	}
	return line;
}

// Six bits in a byte, the lowest first, and the very lowest is the sign.
static int64_t signed_number(struct cursor cur)
{
	enum { MORE = 64, MAX_SHIFT = 30 };
	int64_t number = 0;
	uint8_t byte = MORE;
	for (int shift = 0; byte & MORE && shift <= MAX_SHIFT; shift += 6) {
		byte = cursor_u8(&cur);
		number |= (int64_t)(byte & (MORE - 1)) << shift;
	}
	return number & 1 ? -(number >> 1) : number >> 1;
}

// An entry starts at each byte with the top bit, which has its form and the length of its run.
static int64_t line_by_locations(struct cursor cur, int64_t line, int64_t offset)
{
	enum { STARTS_ENTRY = 128, SAME_LINE = 10, NO_COLUMNS = 13, LONG_FORM = 14 };
	for (int64_t end = 0; end <= offset && cursor_left(&cur);) {
		uint8_t byte = cursor_u8(&cur), form = byte >> 3 & 15;
		if (!(byte & STARTS_ENTRY))
			continue;
		end += 2 * ((byte & 7) + 1);
		if (form == NO_COLUMNS || form == LONG_FORM)
			line += signed_number(cur);
		else if (form > SAME_LINE && form < NO_COLUMNS)
			line += form - SAME_LINE;
	}
	return line;
}

int64_t python_line_at(unsigned minor, struct span table, int64_t first_line, int64_t offset)
{
	if (minor == 9)
		return line_by_starts(cursor_over(table), first_line, offset);
	if (minor == 10)
		return line_by_lengths(cursor_over(table), first_line, offset);
	return line_by_locations(cursor_over(table), first_line, offset);
}
