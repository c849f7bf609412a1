#include "format/paste/decoration.h"

#include "base/utf8.h"
#include "format/text/lines.h"
#include "format/text/quoted.h"

// Copies the text, but for each `mark`, where handle() takes over with what follows the mark.
static void rewrite_at(struct text *text, const char *mark,
		       void (*handle)(struct buffer *out, struct span *rest))
{
	struct buffer out = {0};
	struct span rest = text->span, plain;
	buffer_reserve(&out, rest.len);
	while (span_cut(rest, mark, &plain, &rest)) {
		buffer_add(&out, plain);
		handle(&out, &rest);
	}
	buffer_add(&out, plain);
	text_replace(text, out);
}

static void put_line_break(struct buffer *out, UNUSED struct span *rest)
{
	buffer_add_char(out, '\n');
}

static void put_blank(struct buffer *out, UNUSED struct span *rest)
{
	buffer_add_char(out, ' ');
}

static bool is_control_parameter(char c)
{
	return c >= ' ' && c <= '?';
}

// ECMA-48: parameters, then one final byte.
static void skip_control_sequence(UNUSED struct buffer *out, struct span *rest)
{
	token_take_while(rest, is_control_parameter);
	if (rest->len && rest->data[0] >= '@')
		*rest = span_skip(*rest, 1);
}

static size_t count_of(struct span text, const char *needle)
{
	size_t count = 0;
	for (struct span before; span_cut(text, needle, &before, &text);)
		count++;
	return count;
}

static bool has_line_without_other_blanks(struct span sample)
{
	for (struct span line; span_next_line(&sample, &line);)
		if (!span_contains(span_trim(line), " ") && count_of(line, NO_BREAK_SPACE) > 1)
			return true;
	return false;
}

// A few inside lines, beside plain blanks, may be part of names.
static bool has_no_break_layout(struct span sample)
{
	if (span_find_char(sample, NO_BREAK_SPACE[0]) == NOT_FOUND)
		return false;
	return span_contains(sample, "\n" NO_BREAK_SPACE) ||
	       span_contains(sample, NO_BREAK_SPACE "\n") ||
	       count_of(sample, NO_BREAK_SPACE) > count_of(sample, "\n") / 4 + 1 ||
	       has_line_without_other_blanks(sample);
}

// "| TEXT |", perhaps with empty cells on either side.
static bool strip_bars(struct span *line)
{
	struct span cell = span_trim(*line);
	if (cell.len < 2 || cell.data[0] != '|' || !span_ends_with(cell, "|"))
		return false;
	while (span_strip_suffix(&cell, "|"))
		cell = span_trim_right(cell);
	while (token_take(&cell, "|"))
		span_strip_prefix(&cell, " ");
	*line = cell;
	return true;
}

static bool has_table(struct span sample)
{
	if (span_find_char(sample, '|') == NOT_FOUND)
		return false;
	size_t rows = 0;
	for (struct span line; rows < 2 && span_next_line(&sample, &line);)
		rows = strip_bars(&line) ? rows + 1 : 0;
	return rows == 2;
}

static void remove_bars(struct text *text)
{
	struct buffer out = {0};
	for (struct span rest = text->span, line; span_next_line(&rest, &line);) {
		if (!strip_bars(&line) && !rest.len)
			span_strip_prefix(&line, "| "); // A row that was cut off.
		buffer_add(&out, line);
		text_end_line(&out, rest);
	}
	text_replace(text, out);
}

// Container runtimes log "TIME STREAM TAG TEXT", where the tag P says that the text goes on.
static bool take_runtime_prefix(struct span *line, bool *is_partial_out)
{
	struct span rest = span_skip(*line, span_find_char(*line, ' '));
	if (!span_strip_prefix(&rest, " stdout ") && !span_strip_prefix(&rest, " stderr "))
		return false;
	*is_partial_out = span_strip_prefix(&rest, "P ");
	if (!*is_partial_out && !span_strip_prefix(&rest, "F ") && !span_strip_prefix(&rest, "F"))
		return false;
	*line = rest;
	return true;
}

static bool has_partial_lines(struct span text)
{
	enum { LONGEST_PREFIX = 64 };
	struct span start = span_head(text, LONGEST_PREFIX);
	return take_runtime_prefix(&start, &(bool){0}) && span_contains(text, " P ");
}

static void join_partial_lines(struct text *text)
{
	struct buffer out = {0};
	for (struct span rest = text->span, line; span_next_line(&rest, &line);) {
		bool is_partial = false;
		take_runtime_prefix(&line, &is_partial);
		buffer_add(&out, line);
		if (!is_partial)
			text_end_line(&out, rest);
	}
	text_replace(text, out);
}

// syslog writes a control character as "#" and three octal digits. Frames start with a tab.
static bool has_syslog_escapes(struct span sample)
{
	return span_contains(sample, "#011") &&
	       (span_contains(sample, ": #011") || span_contains(sample, "##011") ||
		span_contains(sample, "#012#011"));
}

static void decode_syslog_escape(struct buffer *out, struct span *rest)
{
	if (span_strip_prefix(rest, "1"))
		buffer_add_char(out, '\t');
	else if (span_strip_prefix(rest, "2"))
		buffer_add_char(out, '\n');
	else
		buffer_add_string(out, "#01");
}

// Finds "[TEXT](URL)", as a tracker puts it around "#1" or around digits, and takes all up to its
// end off `rest`. Go's "Pop[...](0x1)" is no link.
static bool next_link(struct span *rest, struct span *before_out, struct span *text_out)
{
	enum { LONGEST_TEXT = 256, LONGEST_URL = 2048 };
	for (struct span after = *rest, piece; span_cut(after, "](", &piece, &after);) {
		piece = span_skip(piece, piece.len - MIN(piece.len, LONGEST_TEXT));
		size_t open = span_find_last_char(piece, '[');
		*text_out = span_skip(piece, open + 1);
		if (open == NOT_FOUND ||
		    !(span_starts_with(after, "https://") || span_starts_with(after, "http://") ||
		      span_starts_with(*text_out, "#")))
			continue;
		size_t close = span_find_char(span_head(after, LONGEST_URL), ')');
		if (close == NOT_FOUND || span_contains(*text_out, "\n") ||
		    span_contains(span_head(after, close), "\n"))
			continue;
		*before_out = span_head(*rest, (size_t)(text_out->data - rest->data) - 1);
		*rest = span_skip(after, close + 1);
		return true;
	}
	return false;
}

static void remove_links(struct text *text, struct span sample)
{
	struct span rest = text->span, before, label;
	if (!next_link(&sample, &before, &label))
		return;
	struct buffer out = {0};
	while (next_link(&rest, &before, &label)) {
		buffer_add(&out, before);
		buffer_add(&out, label);
	}
	buffer_add(&out, rest);
	text_replace(text, out);
}

// Ray ends a line that other workers logged too with " [repeated 3x across cluster]" and advice.
#define RAY_REMARK "x across cluster]"

static void skip_ray_remark(struct buffer *out, struct span *rest)
{
	struct span after = *rest;
	if (token_take_digits(&after).len && span_starts_with(after, RAY_REMARK))
		*rest = span_skip(after, MIN(span_find_char(after, '\n'), after.len));
	else
		buffer_add_string(out, " [repeated ");
}

void decoration_remove(struct text *text, size_t sample_len)
{
	struct span sample = span_head(text->span, sample_len);
	if (span_find_char(sample, '\n') == NOT_FOUND && span_find_char(sample, '\r') != NOT_FOUND)
		rewrite_at(text, "\r", put_line_break);
	if (has_partial_lines(text->span))
		join_partial_lines(text);
	if (span_find_char(span_head(text->span, sample_len), '\33') != NOT_FOUND)
		rewrite_at(text, "\33[", skip_control_sequence);
	if (has_syslog_escapes(span_head(text->span, sample_len)))
		rewrite_at(text, "#01", decode_syslog_escape);
	if (has_no_break_layout(span_head(text->span, sample_len)))
		rewrite_at(text, NO_BREAK_SPACE, put_blank);
	remove_links(text, span_head(text->span, sample_len));
	if (span_contains(span_head(text->span, sample_len), RAY_REMARK))
		rewrite_at(text, " [repeated ", skip_ray_remark);
	if (has_table(span_head(text->span, sample_len)))
		remove_bars(text);
}

bool decoration_remove_escapes(struct text *text)
{
	if (!span_contains(text->span, "\\n"))
		return false;
	struct buffer out = {0};
	quoted_decode(&out, text->span);
	text_replace(text, out);
	return true;
}

static void skip_tag(struct buffer *out, struct span *rest)
{
	static const char *const unseen[][2] = {{"style", "</style>"}, {"script", "</script>"}};
	static const char *const line_ends[] = {"br", "/p", "/div", "/tr", "/li", "pre", "/pre"};
	struct span tag, name;
	span_cut(*rest, ">", &tag, rest);
	span_strip_suffix(&tag, "/");
	if (!span_next_word(&tag, &name))
		return;
	for (size_t i = 0; i < ARRAY_LEN(unseen); i++)
		if (span_is(name, unseen[i][0]))
			span_cut(*rest, unseen[i][1], &tag, rest);
	for (size_t i = 0; i < ARRAY_LEN(line_ends); i++)
		if (span_is(name, line_ends[i]) && !span_starts_with(*rest, "\n"))
			buffer_add_char(out, '\n');
}

static void decode_entity(struct buffer *out, struct span *rest)
{
	static const char *const entities[][2] = {{"lt;", "<"},	   {"gt;", ">"},   {"amp;", "&"},
						  {"quot;", "\""}, {"apos;", "'"}, {"nbsp;", " "}};
	for (size_t i = 0; i < ARRAY_LEN(entities); i++) {
		if (span_strip_prefix(rest, entities[i][0])) {
			buffer_add_string(out, entities[i][1]);
			return;
		}
	}
	struct span after = *rest;
	uint64_t code;
	if (span_strip_prefix(&after, "#") &&
	    span_take_u64(&after, span_strip_prefix(&after, "x") ? 16 : 10, &code) &&
	    span_strip_prefix(&after, ";")) {
		utf8_add_character(out, (uint32_t)MIN(code, UINT32_MAX));
		*rest = after;
	} else {
		buffer_add_char(out, '&');
	}
}

void decoration_remove_html(struct text *text)
{
	rewrite_at(text, "<", skip_tag);
	rewrite_at(text, "&", decode_entity);
}

static bool is_double_spaced(struct span text)
{
	enum { LINES_TO_TRY = 16, ENOUGH = 3 };
	size_t filled = 0;
	bool follows_text = false;
	struct span line;
	for (size_t i = 0; i < LINES_TO_TRY && span_next_line(&text, &line); i++) {
		bool is_text = span_trim(line).len > 0;
		if (is_text && follows_text)
			return false;
		filled += is_text;
		follows_text = is_text;
	}
	return filled >= ENOUGH;
}

void decoration_remove_double_spacing(struct text *text, size_t offset)
{
	if (!is_double_spaced(span_skip(text->span, offset)))
		return;
	struct buffer out = {0};
	bool follows_text = false;
	for (struct span rest = text->span, line; span_next_line(&rest, &line);) {
		bool is_blank = !span_trim(line).len;
		if (!is_blank || !follows_text) {
			buffer_add(&out, line);
			text_end_line(&out, rest);
		}
		follows_text = !is_blank;
	}
	text_replace(text, out);
}
