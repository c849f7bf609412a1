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

struct error *image_write_as(struct report *report, const char *format, struct buffer *out)
{
	CLEANUP(buffer_deinit) struct buffer graph = {0};
	CLEANUP(buffer_deinit) struct buffer drawable = {0};
	TRY(dot_write(report, &graph));
	add_drawable(&drawable, buffer_span(&graph));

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
