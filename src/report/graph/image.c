#include "report/graph/image.h"

#include "base/process.h"
#include "base/utf8.h"
#include "codec/xml.h"
#include "report/graph/dot.h"

enum { LAYOUT_SECONDS = 300 };

// Graphviz stops at a NUL, and copies the other characters that XML forbids into its SVG.
static void add_drawable(struct buffer *out, struct span text)
{
	while (text.len) {
		uint32_t c = utf8_next(&text);
		// It would read "&lt;" in a name as an entity.
		if (c == '&')
			buffer_add_string(out, "&amp;");
		else
			utf8_add_character(out, xml_allows(c) ? c : UTF8_REPLACEMENT);
	}
}

// Graphviz refuses a string of 16 KiB, and a box much wider than that of a few thousand letters.
enum { MAX_STRING_BYTES = 2000, KEPT_HEAD_BYTES = 1000, KEPT_TAIL_BYTES = 600 };

// Takes whole characters and escapes off `rest`, up to a quote or until it has `bytes` of them.
static struct span take_quoted(struct span *rest, size_t bytes)
{
	struct span start = *rest;
	while (rest->len && rest->data[0] != '"' && start.len - rest->len < bytes)
		if (utf8_next(rest) == '\\' && rest->len)
			utf8_next(rest);
	return span_head(start, start.len - rest->len);
}

// A string that is too long loses its middle, since its values come last.
static void add_shortened(struct buffer *out, struct span graph)
{
	while (graph.len) {
		struct span text = take_quoted(&graph, SIZE_MAX);
		if (text.len > MAX_STRING_BYTES) {
			add_drawable(out, take_quoted(&text, KEPT_HEAD_BYTES));
			buffer_add_string(out, "…");
			take_quoted(&text, text.len - KEPT_TAIL_BYTES);
		}
		add_drawable(out, text);
		if (span_strip_prefix(&graph, "\""))
			buffer_add_char(out, '"');
	}
}

struct error *image_write_as(struct report *report, const char *format, struct buffer *out)
{
	CLEANUP(buffer_deinit) struct buffer graph = {0};
	CLEANUP(buffer_deinit) struct buffer drawable = {0};
	TRY(dot_write(report, &graph));
	add_shortened(&drawable, buffer_span(&graph));

	AUTO_FREE char *format_flag = memory_printf("-T%s", format);
	struct process_request request = {
		.argv = (const char *[]){"dot", format_flag, NULL},
		.package = "graphviz",
		.input = buffer_span(&drawable),
		.timeout_seconds = LAYOUT_SECONDS,
		.client = report->client,
	};
	CLEANUP(buffer_deinit) struct buffer image = {0};
	TRY(error_wrap(process_run(&request, &image), "drawing the graph with Graphviz"));
	buffer_add(out, buffer_span(&image));
	return NULL;
}

struct error *image_write(struct report *report, struct buffer *out)
{
	return image_write_as(report, report->type->extension, out);
}
