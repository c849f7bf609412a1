#include "report/export/flamegraph.h"

#include <math.h>

#include "analysis/names/short_paths.h"
#include "analysis/stacks/call_tree.h"
#include "base/utf8.h"
#include "codec/xml.h"
#include "report/legend.h"

// Made from report/export/flamegraph_script.js by the build.
extern const char flamegraph_script[];

// In pixels. The script reads what it needs of these from the picture.
enum { PAGE_WIDTH = 1200, MARGIN = 10, ROW_HEIGHT = 18, GRAPH_WIDTH = PAGE_WIDTH - 2 * MARGIN };
#define CHARACTER_WIDTH 7.3
#define MIN_BOX_WIDTH 0.1

enum { MAX_ROWS = 2000, MAX_WARNINGS = 3 };

static const char style[] =
	"text{font:12px monospace;fill:#1b1f24}#boxes text{pointer-events:none}"
	"#boxes g{cursor:pointer}#boxes rect{stroke:#fff;stroke-width:.4}"
	"#boxes g:hover rect{stroke:#000;stroke-width:1}.hidden{display:none}"
	".above rect{opacity:.5}.match rect{fill:#e858d0}.inlined text{font-style:italic}"
	".button{fill:#0b5cc4;cursor:pointer}";

struct flame {
	struct report *report;
	struct buffer *out;
	struct node_table nodes;
	tree_box_vec tree;
	bool is_diff;
	struct buffer text;
};

static void flame_deinit(struct flame *flame)
{
	vec_deinit(&flame->tree);
	node_table_deinit(&flame->nodes);
	buffer_deinit(&flame->text);
}

struct colour {
	double red, green, blue;
};

// Orange and blue, which people with any colour blindness tell apart.
static const struct colour grown = {240, 140, 40}, shrunk = {90, 160, 235},
			   unchanged = {228, 228, 228};

static struct colour blend(struct colour from, struct colour to, double share)
{
	return (struct colour){from.red + (to.red - from.red) * share,
			       from.green + (to.green - from.green) * share,
			       from.blue + (to.blue - from.blue) * share};
}

// The functions of one package or namespace share a colour.
static struct colour colour_of_name(struct span name)
{
	static const struct colour warm = {250, 150, 110}, bright = {250, 225, 120};
	struct span bare = short_function_without_path(name);
	size_t package = MIN(span_find_char(bare, '.'), span_find_char(bare, ':'));
	name = span_head(name, name.len - span_skip(bare, package).len);
	return blend(warm, bright, (double)(hash_bytes(name.data, name.len) % 256) / 255);
}

static struct colour colour_of(const struct flame *flame, const struct tree_box *box,
			       struct span name)
{
	double change = (double)box->all.total.sum / (double)box->all.width;
	if (flame->is_diff)
		return blend(unchanged, change > 0 ? grown : shrunk, sqrt(fabs(change)));
	return box->depth ? colour_of_name(name) : unchanged;
}

// There can be a million of these attributes, and printf would take most of the time.
static void add_colour(struct buffer *out, struct colour colour)
{
	unsigned bits =
		(unsigned)colour.red << 16 | (unsigned)colour.green << 8 | (unsigned)colour.blue;
	buffer_add_string(out, " fill=\"#");
	for (int shift = 20; shift >= 0; shift -= 4)
		buffer_add_char(out, "0123456789abcdef"[bits >> shift & 15]);
	buffer_add_char(out, '"');
}

static inline void add_pixels(struct buffer *out, const char *attribute, double pixels)
{
	uint64_t tenths = (uint64_t)llround(pixels * 10);
	buffer_add_string(out, attribute);
	buffer_add_string(out, "=\"");
	buffer_add_u64(out, tenths / 10);
	if (tenths % 10) {
		buffer_add_char(out, '.');
		buffer_add_u64(out, tenths % 10);
	}
	buffer_add_char(out, '"');
}

// The last line of a tooltip.
static void add_amounts(struct flame *flame, const struct tree_sums *sums)
{
	struct report *report = flame->report;
	struct buffer *out = flame->out;
	int64_t value = weight_value(sums->total);
	xml_add_escaped(out, flame->is_diff ? report_signed_value(report, value)
					    : report_value(report, value));
	buffer_printf(out, " (%s)", number_percentage(value, report->total).text);
	if (sums->base && !report->measure.is_mean) {
		buffer_add_string(out, ", from ");
		xml_add_escaped(out, report_value(report, sums->base));
		buffer_add_string(out, " to ");
		xml_add_escaped(out, report_value(report, sums->base + value));
	}
}

// As the script does it after a zoom.
static void add_label(struct buffer *out, struct span name, double width)
{
	size_t room = (size_t)MAX((width - 6) / CHARACTER_WIDTH, 0);
	if (room < 3)
		return;
	if (utf8_count(name) > room)
		name = short_function_without_path(name);
	struct span rest = name;
	bool is_cut = utf8_count(name) > room;
	for (size_t i = 0; rest.len && i < room - is_cut; i++)
		utf8_next(&rest);
	xml_add_escaped(out, span_head(name, name.len - rest.len));
	buffer_add_string(out, is_cut ? "…" : "");
}

static void draw_box(struct flame *flame, const struct tree_box *box, uint64_t start)
{
	struct buffer *out = flame->out;
	struct span name = box->depth ? node_table_name(&flame->nodes, box->node) : SPAN("all");
	double pixels = GRAPH_WIDTH / (double)flame->tree.items->all.width;
	double x = MARGIN + (double)start * pixels, width = (double)box->all.width * pixels;

	buffer_add_string(out,
			  box->is_inlined ? "<g class=\"inlined\" data-at=\"" : "<g data-at=\"");
	buffer_add_u64(out, start);
	buffer_add_char(out, ' ');
	buffer_add_u64(out, box->all.width);
	buffer_add_char(out, ' ');
	buffer_add_u64(out, box->depth);
	buffer_add_string(out, "\"><title>");
	xml_add_escaped(out, name);
	buffer_add_char(out, '\n');
	add_amounts(flame, &box->all);
	buffer_add_string(out, box->is_inlined ? ", inlined</title><rect" : "</title><rect");
	add_pixels(out, " x", x);
	add_pixels(out, " y", box->depth * ROW_HEIGHT);
	add_pixels(out, " width", width);
	add_pixels(out, " height", ROW_HEIGHT);
	add_colour(out, colour_of(flame, box, name));
	add_pixels(out, "/><text x", floor(x) + 3);
	add_pixels(out, " y", box->depth * ROW_HEIGHT + 13);
	buffer_add_char(out, '>');
	add_label(out, name, width);
	buffer_add_string(out, "</text></g>\n");
}

static void draw_boxes(struct flame *flame)
{
	const tree_box_vec *tree = &flame->tree;
	if (tree->items->all.width == 0)
		return;
	// By box: where its next child starts.
	AUTO_FREE uint64_t *next_start = NEW_ARRAY(uint64_t, tree->len);
	for (uint32_t i = 0; i != NO_INDEX; i = call_tree_next(tree, i)) {
		const struct tree_box *box = &tree->items[i];
		if (i) {
			next_start[i] = next_start[box->parent];
			next_start[box->parent] += box->all.width;
		}
		if (box->depth < MAX_ROWS)
			draw_box(flame, box, next_start[i]);
	}
}

// Returns the number of rows.
static uint32_t describe(struct flame *flame, struct buffer *legend)
{
	uint32_t rows = 0;
	size_t thin = 0;
	flame->is_diff = labels_have_mark(flame->report->view, MARK_BASE);
	vec_for_each (box, &flame->tree) {
		rows = MAX(rows, box->depth + 1);
		thin += box->thin_count;
		flame->is_diff |= box->all.total.sum != (int64_t)box->all.width;
	}
	if (flame->is_diff)
		buffer_add_string(
			legend, "A diff: orange grew and blue shrank. Widths add up both sides.\n");
	if (thin)
		buffer_printf(
			legend,
			"Left out: %zu branches under 1/%.0f of the width; -focus shows them.\n",
			thin, GRAPH_WIDTH / MIN_BOX_WIDTH);
	if (rows > MAX_ROWS)
		buffer_printf(legend, "Left out: the frames below depth %d.\n", MAX_ROWS);
	if (flame->tree.items->all.width == 0)
		buffer_add_string(legend, "No samples\n");
	return MIN(rows, MAX_ROWS);
}

// Whoever is sent the picture has not seen them.
static void add_warnings(const struct profile *view, struct buffer *legend)
{
	size_t count = 0;
	for (struct span rest = profile_text(view, view->warnings), line;
	     span_next_line(&rest, &line);)
		if (count++ < MAX_WARNINGS)
			buffer_printf(legend, "Warning: %.*s\n", SPAN_ARG(line));
	if (count > MAX_WARNINGS)
		buffer_printf(legend, "Warnings left out: %zu\n", count - MAX_WARNINGS);
}

static void draw_page(struct flame *flame)
{
	struct buffer *out = flame->out;
	legend_add(flame->report, &flame->text);
	uint32_t rows = describe(flame, &flame->text);
	add_warnings(flame->report->view, &flame->text);
	VEC(struct span) lines = {0};
	struct span rest = buffer_span(&flame->text);
	for (struct span line; span_next_line(&rest, &line);)
		vec_push(&lines, line);

	size_t top = (lines.len + 2) * ROW_HEIGHT, height = top + (size_t)(rows + 1) * ROW_HEIGHT;
	buffer_printf(
		out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<svg xmlns=\"http://www.w3.org/2000/svg\" "
		"width=\"%d\" height=\"%zu\" viewBox=\"0 0 %d %zu\">\n<style>%s</style>\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
		PAGE_WIDTH, height, PAGE_WIDTH, height, style);
	for (size_t i = 0; i < lines.len; i++) {
		buffer_printf(out, "<text x=\"%d\" y=\"%zu\">", MARGIN, (i + 1) * ROW_HEIGHT);
		xml_add_escaped(out, lines.items[i]);
		buffer_add_string(out, "</text>\n");
	}
	vec_deinit(&lines);

	size_t baseline = top - ROW_HEIGHT / 2;
	buffer_printf(
		out,
		"<text id=\"search\" class=\"button hidden\" x=\"%d\" y=\"%zu\">Search (/)</text>\n"
		"<text id=\"reset\" class=\"button hidden\" x=\"%d\" y=\"%zu\">Reset (Esc)</text>\n"
		"<text id=\"found\" x=\"%d\" y=\"%zu\"></text>\n"
		"<g id=\"boxes\" transform=\"translate(0 %zu)\" data-layout=\"%d %d %g\">\n",
		MARGIN, baseline, MARGIN + 100, baseline, MARGIN + 210, baseline, top, MARGIN,
		GRAPH_WIDTH, CHARACTER_WIDTH);
	draw_boxes(flame);
	buffer_printf(out, "</g>\n<script><![CDATA[\n%s]]></script>\n</svg>\n", flamegraph_script);
}

struct error *flamegraph_write(struct report *report, struct buffer *out)
{
	CLEANUP(flame_deinit) struct flame flame = {report, out};
	struct node_detail detail = report_node_detail(report);
	node_table_init(&flame.nodes, report->view, &detail);
	flame.tree = call_tree_build(&(struct call_tree_request){
		.nodes = &flame.nodes,
		.measure = report->measure,
		.is_inverted = report->settings.inverts,
		.min_share = report->settings.trim ? MIN_BOX_WIDTH / GRAPH_WIDTH : 0,
		.drops_negative = report->settings.drop_negative,
	});
	draw_page(&flame);
	return NULL;
}
