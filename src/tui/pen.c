#include "tui/pen.h"

#include <math.h>
#include <stdio.h>
#include <wchar.h>

#include "analysis/names/short_name.h"
#include "analysis/names/short_paths.h"
#include "base/utf8.h"

enum { EIGHTHS = 8 };

// How one character of a text is shown.
struct spelling {
	uint32_t character; // Or 0, for `ascii`.
	char ascii[16];
	int width;
};

// For a locale without them.
static char stand_in_for(uint32_t character)
{
	static const wchar_t glyphs[] = L"…·›‹▸▾←→↑↓▏▎▍▌▋▊▉█▁▂▃▄▅▆▇░─│●Δ";
	static const char ascii[] = "~.><>v<>^v|||||###..::++#:-|*d";
	const wchar_t *found = character ? wcschr(glyphs, (wchar_t)character) : NULL;
	return found ? ascii[found - glyphs] : '\0';
}

// These have no width, but turn the text around or break it.
static bool steers_layout(uint32_t c)
{
	return c == 0x61c || (c >= 0x200b && c <= 0x200f) || (c >= 0x2028 && c <= 0x202e) ||
	       (c >= 0x2060 && c <= 0x206f);
}

static struct spelling spell_next(struct span *rest)
{
	struct span before = *rest;
	uint32_t c = utf8_next(rest);
	bool is_byte = before.len - rest->len == 1;
	struct spelling spelling = {c, .width = is_byte ? 1 : wcwidth((wchar_t)c)};
	if (is_byte ? c >= ' ' && c <= '~' : spelling.width >= 0 && !steers_layout(c))
		return spelling;
	if (stand_in_for(c))
		return (struct spelling){(uint8_t)stand_in_for(c), .width = 1};
	spelling.character = 0;
	spelling.width =
		snprintf(spelling.ascii, sizeof(spelling.ascii), is_byte ? "\\x%02x" : "\\u%04x",
			 is_byte ? (uint8_t)*before.data : c);
	return spelling;
}

// It stops once the limit is passed, since a name can be very long.
static int measure_within(struct span text, int limit)
{
	int width = 0;
	while (text.len && width <= limit)
		width += spell_next(&text).width;
	return width;
}

static bool fits(const struct pen *pen, struct span text)
{
	return measure_within(text, pen_room(pen)) <= pen_room(pen);
}

int pen_measure(struct span text)
{
	return measure_within(text, INT32_MAX / 2);
}

static void put(struct pen *pen, unsigned look, const struct spelling *spelling)
{
	look = pen->ground ? pen->ground | (look - look % BOLD) : look;
	if (spelling->character)
		terminal_put(pen->row, pen->column, spelling->character, look);
	else
		for (int i = 0; i < spelling->width; i++)
			terminal_put(pen->row, pen->column + i, (uint8_t)spelling->ascii[i], look);
	pen->column += spelling->width;
}

void pen_repeat(struct pen *pen, unsigned look, const char *glyph, int count)
{
	struct spelling spelling = spell_next(&(struct span){glyph, strlen(glyph)});
	for (; count > 0 && pen_room(pen); count--)
		put(pen, look, &spelling);
}

void pen_write(struct pen *pen, unsigned look, struct span text)
{
	bool is_cut = !fits(pen, text);
	int start = pen->column;
	while (text.len) {
		struct spelling spelling = spell_next(&text);
		if (spelling.width > pen_room(pen) - is_cut)
			break;
		if (spelling.width || pen->column > start)
			put(pen, look, &spelling);
	}
	pen_repeat(pen, look, "…", is_cut);
}

void pen_printf(struct pen *pen, unsigned look, const char *format, ...)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	va_list arguments;
	va_start(arguments, format);
	buffer_vprintf(&text, format, arguments);
	va_end(arguments);
	pen_write(pen, look, buffer_span(&text));
}

void pen_write_tail(struct pen *pen, unsigned look, struct span text)
{
	int width = pen_measure(text);
	pen_repeat(pen, look, "…", width > pen_room(pen));
	while (width > pen_room(pen))
		width -= spell_next(&text).width;
	pen_write(pen, look, text);
}

void pen_write_last(struct pen *pen, unsigned look, struct span text)
{
	if (!fits(pen, text))
		return;
	struct pen last = *pen;
	pen->end = last.column = pen->end - pen_measure(text);
	pen_write(&last, look, text);
}

// What follows the last dot or colon before any brackets, and goes on with Go's ".func1".
static struct span member_of(struct span name)
{
	size_t start = 0;
	for (size_t i = 0, depth = 0; i + 1 < name.len && name.data[i] != ' '; i++) {
		char c = name.data[i];
		struct span rest = span_skip(name, i + 1);
		depth += c == '(' || c == '[' || c == '<';
		depth -= depth && (c == ')' || c == ']' || c == '>');
		if (!depth && (c == '.' || c == ':') &&
		    (char_is_letter(*rest.data) || *rest.data == '_') &&
		    !span_starts_with(rest, "func"))
			start = i + 1;
	}
	return span_skip(name, start);
}

void pen_write_name(struct pen *pen, unsigned look, struct span name)
{
	CLEANUP(buffer_deinit) struct buffer brief = {0};
	if (!fits(pen, name))
		name = short_function_without_path(name);
	if (!fits(pen, name)) {
		short_name_add(&brief, name);
		name = buffer_span(&brief);
	}
	pen_write(pen, look, fits(pen, name) ? name : member_of(name));
}

void pen_write_bar(struct pen *pen, unsigned look, double share, int cells)
{
	static const char *const ends[] = {" ", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
	int eighths = (int)lround(MIN(MAX(share, 0), 1) * cells * EIGHTHS);
	pen_repeat(pen, look, "█", eighths / EIGHTHS);
	pen_repeat(pen, look, ends[eighths % EIGHTHS], eighths / EIGHTHS < cells);
	pen_repeat(pen, look, " ", cells - eighths / EIGHTHS - 1);
}
