#include "format/paste/locate.h"

#include "format/text/lines.h"
#include "format/text/quoted.h"

enum { LONGEST_PREFIX = 512, MOST_QUOTINGS = 3 };

// Docker logs a long line in parts of this size, and only the last has the line break.
enum { PART_OF_LONG_LINE = 16 * 1024 };

static bool has_landmark(const struct heading *heading, struct span text)
{
	for (size_t i = 0; i < ARRAY_LEN(heading->landmarks) && heading->landmarks[i]; i++)
		if (span_contains(text, heading->landmarks[i]))
			return true;
	return false;
}

// Such a line is a whole dump, whose escapes have to be resolved first.
static bool has_escaped_lines(struct span line)
{
	struct span before;
	return span_cut(line, "\\n", &before, &line) &&
	       (span_contains(line, "\\n\\t") || span_contains(line, "\\n#"));
}

size_t locate_in_line(const struct heading *heading, struct span line)
{
	if (!has_landmark(heading, line) || has_escaped_lines(line))
		return NOT_FOUND;
	line = span_trim_right(line);
	for (size_t at = 0; at < MIN(line.len, LONGEST_PREFIX); at++)
		if (!char_is_space(line.data[at]) &&
		    (!at || !char_is_alphanumeric(line.data[at - 1])) &&
		    heading->matches(span_skip(line, at)))
			return at;
	return NOT_FOUND;
}

// `before` ends with an opening quote. Returns its end if that is `"NAME": "` or `NAME="`.
static struct span field_ending(struct span before)
{
	struct span name = span_trim_right(span_head(before, before.len - 1));
	if (!span_strip_suffix(&name, "=") && !span_strip_suffix(&name, "\":"))
		return SPAN("");
	size_t start = name.len;
	while (start > 0 && char_is_alphanumeric(name.data[start - 1]))
		start--;
	return span_skip(before, start > 0 && name.data[start - 1] == '"' ? start - 1 : start);
}

// Takes all up to the end of the next quoted field off `rest`, which is the end of `line`.
static bool next_field(struct span line, struct span *rest, struct span *content_out,
		       struct site *site_out)
{
	for (struct span before; span_cut(*rest, "\"", &before, rest);) {
		site_out->field = field_ending(span_head(line, line.len - rest->len));
		quoted_take(rest, content_out);
		size_t line_break = span_find(*content_out, SPAN("\\n"));
		site_out->field_has_line_break = line_break == NOT_FOUND
							 ? content_out->len >= PART_OF_LONG_LINE
							 : line_break + 2 == content_out->len;
		if (site_out->field.len)
			return true;
	}
	site_out->field = SPAN("");
	return false;
}

static bool search(const struct heading *heading, struct span text, unsigned quotings,
		   struct site *site_out);

// NOLINTNEXTLINE(misc-no-recursion): at most MOST_QUOTINGS deep.
static bool search_fields(const struct heading *heading, struct span line, unsigned quotings,
			  struct site *site_out)
{
	CLEANUP(buffer_deinit) struct buffer decoded = {0};
	for (struct span rest = line, content; next_field(line, &rest, &content, site_out);) {
		if (!has_landmark(heading, content))
			continue;
		decoded.len = 0;
		quoted_decode(&decoded, content);
		if (search(heading, buffer_span(&decoded), quotings + 1, &(struct site){0}))
			return true;
	}
	return false;
}

// NOLINTNEXTLINE(misc-no-recursion)
static bool search_landmark(const struct heading *heading, struct span text, const char *landmark,
			    unsigned quotings, struct site *site_out)
{
	struct span rest = text, line;
	for (size_t at; (at = span_find(rest, span_of(landmark))) != NOT_FOUND;) {
		rest = span_skip(rest, span_find_last_char(span_head(rest, at), '\n') + 1);
		struct site site = {.line_offset = text.len - rest.len};
		span_next_line(&rest, &line);
		if (quotings == MOST_QUOTINGS || !search_fields(heading, line, quotings, &site)) {
			size_t start = locate_in_line(heading, line);
			if (start == NOT_FOUND)
				continue;
			if (span_trim(span_head(line, start)).len)
				site.prefix = span_head(line, start);
		}
		*site_out = site;
		return true;
	}
	return false;
}

// NOLINTNEXTLINE(misc-no-recursion)
static bool search(const struct heading *heading, struct span text, unsigned quotings,
		   struct site *site_out)
{
	bool found = false;
	for (size_t i = 0; i < ARRAY_LEN(heading->landmarks) && heading->landmarks[i]; i++) {
		if (search_landmark(heading, text, heading->landmarks[i], quotings, site_out)) {
			found = true;
			text = span_head(text,
					 site_out->line_offset); // Only an earlier one matters.
		}
	}
	return found;
}

bool locate_heading(const struct heading *heading, struct span text, struct site *site_out)
{
	return search(heading, text, 0, site_out);
}

bool locate_field(const struct heading *heading, struct span text, struct site *site_out)
{
	*site_out = (struct site){0};
	for (struct span line; span_next_line(&text, &line);)
		if (has_landmark(heading, line) && search_fields(heading, line, 0, site_out))
			return true;
	return false;
}
