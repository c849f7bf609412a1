#include "format/paste/unwrap.h"

#include "format/paste/decoration.h"
#include "format/paste/prefix.h"
#include "format/text/quoted.h"

// Replaces each line that has the field by the field's value.
static void unquote_field(struct text *text, struct site site)
{
	struct buffer out = {0};
	for (struct span rest = text->span, line, content; span_next_line(&rest, &line);) {
		size_t at = span_find(line, site.field);
		if (at == NOT_FOUND) {
			buffer_add(&out, line);
			text_end_line(&out, rest);
			continue;
		}
		line = span_skip(line, at + site.field.len);
		bool is_closed = quoted_take(&line, &content);
		quoted_decode(&out, content);
		// Where the writer keeps line breaks, a value without one is part of a long line.
		if (is_closed && !site.field_has_line_break && !span_ends_with(content, "\\n"))
			buffer_add_char(&out, '\n');
	}
	text_replace(text, out);
	decoration_remove(text, SIZE_MAX);
}

// The processes that wrote headings to one log, each with its lines so far.
struct writers {
	struct number_map index_by_hash;
	VEC(struct buffer) outputs;
};

static void writers_deinit(struct writers *writers)
{
	number_map_deinit(&writers->index_by_hash);
	vec_for_each (output, &writers->outputs)
		buffer_deinit(output);
	vec_deinit(&writers->outputs);
}

// Writers are only told apart if all headings have the same kind of prefix.
static void find_writers(struct writers *writers, struct span text, const struct heading *heading,
			 struct span pattern)
{
	vec_push(&writers->outputs, {0});
	number_map_intern(&writers->index_by_hash, prefix_writer(pattern), 0);
	for (struct span line; span_next_line(&text, &line);) {
		size_t start = locate_in_line(heading, line);
		if (start == NOT_FOUND)
			continue;
		struct span prefix = span_head(line, start);
		struct prefix_match match = prefix_match(pattern, prefix);
		if (!match.is_whole || span_trim(span_skip(prefix, match.len)).len) {
			number_map_deinit(&writers->index_by_hash);
			writers->index_by_hash = (struct number_map){0};
			return;
		}
		uint32_t next = (uint32_t)writers->outputs.len;
		if (number_map_intern(&writers->index_by_hash, prefix_writer(prefix), next) == next)
			vec_push(&writers->outputs, {0});
	}
}

static void strip_prefixes(struct text *text, const struct heading *heading, struct span pattern)
{
	CLEANUP(writers_deinit) struct writers writers = {0};
	find_writers(&writers, text->span, heading, pattern);

	uint32_t current = 0; // The writer of the last heading takes the lines of unknown ones.
	for (struct span rest = text->span, line; span_next_line(&rest, &line);) {
		size_t start = locate_in_line(heading, line);
		if (start != NOT_FOUND)
			pattern = span_head(line, start);
		size_t len = prefix_match(pattern, line).len;
		uint32_t writer = NO_INDEX;
		if (writers.index_by_hash.count > 1)
			writer = number_map_get(&writers.index_by_hash,
						prefix_writer(span_head(line, len)));
		if (writer == NO_INDEX)
			writer = current;
		else if (start != NOT_FOUND)
			current = writer;
		buffer_add(&writers.outputs.items[writer], span_skip(line, len));
		text_end_line(&writers.outputs.items[writer], rest);
	}

	struct buffer all = writers.outputs.items[0];
	writers.outputs.items[0] = (struct buffer){0};
	vec_for_each (output, &writers.outputs) {
		if (output->len && !span_ends_with(buffer_span(&all), "\n"))
			buffer_add_char(&all, '\n');
		buffer_add(&all, buffer_span(output));
	}
	text_replace(text, all);
}

bool unwrap_dump(struct text *text, const struct heading *heading, struct site *site)
{
	for (size_t layers = 0; site->field.len || site->prefix.len; layers++) {
		if (layers == MOST_LAYERS)
			return false;
		if (site->field.len) {
			unquote_field(text, *site);
		} else {
			strip_prefixes(text, heading, site->prefix);
		}
		if (!locate_heading(heading, text->span, site))
			return false;
	}
	decoration_remove_double_spacing(text, site->line_offset);
	return locate_heading(heading, text->span, site);
}

static bool starts_with_key(struct span line)
{
	struct span key;
	return span_strip_prefix(&line, "\"") && quoted_take(&line, &key) &&
	       span_starts_with(line, ":");
}

const struct heading unwrap_json_key = {{"\":"}, starts_with_key};

bool unwrap_json_field(struct text *text, size_t reach)
{
	struct site site;
	if (!locate_field(&unwrap_json_key, span_head(text->span, reach), &site))
		return false;
	unquote_field(text, site);
	return true;
}
