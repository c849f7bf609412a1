#include "format/paste/csv.h"

#include "format/text/lines.h"

// A text that shows no sign of being a table by then is not read on.
enum { SIGN_REACH = 128 * 1024 };

enum { MOST_TITLE_LINES = 8 };

struct parser {
	struct span rest;
	char separator;
	bool has_quotes;
	struct csv *csv;
};

static struct span take_quoted(struct parser *parser)
{
	struct span content = parser->rest, before;
	parser->has_quotes = true;
	while (span_cut(parser->rest, "\"", &before, &parser->rest))
		if (!span_strip_prefix(&parser->rest, "\""))
			return span_head(content, content.len - parser->rest.len - 1);
	parser->rest = span_skip(content, content.len);
	parser->csv->is_cut_off = true;
	return content;
}

static struct span take_bare(struct parser *parser)
{
	struct span rest = parser->rest;
	size_t len = 0;
	while (len < rest.len && rest.data[len] != parser->separator && rest.data[len] != '"' &&
	       rest.data[len] != '\r' && rest.data[len] != '\n')
		len++;
	parser->rest = span_skip(rest, len);
	return span_head(rest, len);
}

static bool take_line_break(struct span *rest)
{
	return span_strip_prefix(rest, "\n") || span_strip_prefix(rest, "\r\n") ||
	       span_strip_prefix(rest, "\r");
}

static bool take_blank_line(struct span *rest)
{
	struct span after = *rest;
	while (span_strip_prefix(&after, " "))
		continue;
	if (after.len && !take_line_break(&after))
		return false;
	*rest = after;
	return true;
}

// Returns the number of cells, or 0 if the row is malformed.
static size_t take_row(struct parser *parser)
{
	for (size_t count = 1;; count++) {
		bool is_quoted = span_strip_prefix(&parser->rest, "\"");
		vec_push(&parser->csv->cells, is_quoted ? take_quoted(parser) : take_bare(parser));
		if (!parser->rest.len || take_line_break(&parser->rest))
			return count;
		if (parser->rest.data[0] != parser->separator)
			return 0;
		parser->rest = span_skip(parser->rest, 1);
	}
}

static bool is_in_column_name(char c)
{
	return char_is_alphanumeric(c) || (c && strchr("_@.-:/ ", c));
}

// Neither a time, nor a message, nor prose after a comma, nor the end of a folded stack.
static bool is_column_name(struct span cell)
{
	struct span last_word = span_skip(cell, span_find_last_char(cell, ' ') + 1);
	if (span_contains(cell, ": ") || span_ends_with(cell, ":"))
		return false;
	return last_word.len && !char_is_digit(last_word.data[0]) && !char_is_digit(cell.data[0]) &&
	       cell.data[0] != ' ' && token_take_while(&cell, is_in_column_name).len && !cell.len;
}

static bool starts_with_header(const struct csv *csv)
{
	for (size_t i = 0; i < csv->width; i++)
		if (!is_column_name(csv_cell(csv, 0, i)))
			return false;
	return true;
}

// Takes the first row. Without a header, only the plainest kind of table is believed.
static bool take_first_row(struct parser *parser, bool is_plainest)
{
	struct csv *csv = parser->csv;
	csv->cells.len = 0;
	csv->is_cut_off = false;
	csv->width = take_row(parser);
	csv->has_header = csv->width && starts_with_header(csv);
	if (csv->width > 1)
		return csv->has_header || is_plainest;
	return csv->has_header && is_plainest && !span_contains(csv_cell(csv, 0, 0), " ");
}

// Up to the end of the text, or of its code block.
static bool take_other_rows(struct parser *parser)
{
	struct csv *csv = parser->csv;
	bool names_columns = csv->has_header && csv->width > 1;
	size_t len = parser->rest.len;
	while (parser->rest.len && !line_is_fence(parser->rest)) {
		if (csv->width > 1 && take_blank_line(&parser->rest))
			continue;
		size_t count = take_row(parser);
		if (!count || count > csv->width || (count < csv->width && parser->rest.len) ||
		    (!names_columns && !parser->has_quotes && len - parser->rest.len > SIGN_REACH))
			return false;
		for (; count < csv->width; count++) {
			csv->is_cut_off = true;
			vec_push(&csv->cells, parser->rest);
		}
	}
	return csv_height(csv) > 1 && (names_columns || parser->has_quotes);
}

bool csv_parse(struct span text, struct csv *csv_out)
{
	csv_out->is_open_ended = !span_ends_with(text, "\n") && !span_ends_with(text, "\"");
	for (struct lines lines = {text}; lines.number <= MOST_TITLE_LINES && lines.rest.len;
	     lines_next(&lines)) {
		for (const char *separator = ",;\t"; *separator; separator++) {
			struct parser parser = {lines.rest, *separator, .csv = csv_out};
			if (take_first_row(&parser, !lines.number && *separator == ',') &&
			    take_other_rows(&parser))
				return true;
		}
	}
	return false;
}

void csv_decode(struct buffer *out, struct span cell)
{
	struct span plain;
	while (span_cut(cell, "\"\"", &plain, &cell)) {
		buffer_add(out, plain);
		buffer_add_char(out, '"');
	}
	buffer_add(out, plain);
}
