#include "tui/scene.h"

#include "analysis/names/short_paths.h"
#include "base/utf8.h"
#include "report/page/page.h"

struct error *scene_init(struct scene *scene, struct session *session, struct viewpoint *at,
			 const struct report_type *type, const char *pattern,
			 enum granularity granularity)
{
	*scene = (struct scene){0};
	struct report *report = &scene->report;
	TRY(session_start_report(session, at, type, pattern, report));
	TRY(page_check(report));
	if (report->settings.granularity == GRANULARITY_DEFAULT)
		report->settings.granularity = granularity;
	page_init_nodes(&scene->nodes, report);
	scene->is_diff = report->settings.keeps_unchanged;
	scene->shown = totals_count(report->view, report->measure, NULL);
	scene->shows_changes = scene->is_diff || scene->shown.has_negatives;
	return NULL;
}

void scene_deinit(struct scene *scene)
{
	search_deinit(&scene->search);
	free(scene->searched);
	node_table_deinit(&scene->nodes);
	report_deinit(&scene->report);
	*scene = (struct scene){0};
}

void scene_search(struct scene *scene, const char *text)
{
	if (span_is(span_of(scene->searched), text))
		return;
	free(scene->searched);
	scene->searched = memory_string(text);
	search_deinit(&scene->search);
	scene->search = (struct search){0};
	if (!span_trim(span_of(text)).len)
		return;
	error_destroy(search_find(&scene->search, &scene->nodes, text));
	scene->found =
		totals_count(scene->report.view, scene->report.measure, scene->search.samples);
}

struct span scene_value(struct scene *scene, int64_t value)
{
	return (scene->shows_changes ? report_signed_value : report_value)(&scene->report, value);
}

struct percentage scene_share(const struct scene *scene, int64_t value)
{
	struct percentage share = {0};
	if (scene->report.measure.is_mean)
		return share;
	const char *sign = value < 0 ? "-" : value && scene->shows_changes ? "+" : "";
	struct percentage size = number_percentage(value, scene->report.total);
	// A column has no room for the exponent of a share that is all but nothing.
	bool is_tiny = value && scene_fraction(scene, value) < 0.0001;
	snprintf(share.text, sizeof(share.text), "%s%.30s", is_tiny ? "" : sign,
		 is_tiny ? "<0.01%" : size.text);
	return share;
}

double scene_fraction(const struct scene *scene, int64_t value)
{
	return scene->report.total
		       ? (double)magnitude(value) / (double)magnitude(scene->report.total)
		       : 0;
}

void scene_add_columns(struct scene *scene, struct buffer *out, int64_t value)
{
	buffer_add_char(out, ' ');
	utf8_add_right_aligned(out, scene_value(scene, value), VALUE_CELLS);
	buffer_add_char(out, ' ');
	utf8_add_right_aligned(out, span_of(value ? scene_share(scene, value).text : ""),
			       SHARE_CELLS - 1);
}

void scene_add_amount(struct scene *scene, struct buffer *out, int64_t value, int64_t base)
{
	buffer_add(out, scene_value(scene, value));
	if (scene->is_diff) {
		buffer_add_string(out, " (");
		buffer_add(out, report_value(&scene->report, base));
		buffer_add_string(out, " → ");
		buffer_add(out, report_value(&scene->report, wrapping_add(base, value)));
		buffer_add_char(out, ')');
	} else if (value && !scene->report.measure.is_mean) {
		buffer_printf(out, " (%s)", scene_share(scene, value).text);
	}
}

unsigned scene_ink(const struct scene *scene, int64_t value)
{
	return !scene->shows_changes || value == 0 ? INK_PLAIN : value > 0 ? INK_GREW : INK_SHRANK;
}

unsigned scene_fill(struct scene *scene, uint32_t node)
{
	if (scene->search.nodes)
		return scene_matches(scene, node) ? FILL_MATCH : FILL_FADED;
	if (node == NO_INDEX)
		return FILL_PLAIN;
	// A name without a package or a namespace has a colour of its own.
	struct span name = short_function_without_path(node_table_name(&scene->nodes, node));
	struct span package =
		span_head(name, MIN(span_find_char(name, '.'), span_find_char(name, ':')));
	bool is_own = node_table_origin(&scene->nodes, node) == ORIGIN_PROGRAM;
	return (is_own ? FILL_OWN : FILL_LIBRARY) +
	       (unsigned)(hash_bytes(package.data, package.len) % HUE_COUNT);
}

void scene_draw_box(struct pen pen, unsigned fill, struct span name)
{
	enum { MIN_NAME_CELLS = 3 };
	bool has_brackets = !terminal_has_colour() && pen_room(&pen) > 1;
	if (has_brackets)
		pen_write_last(&pen, fill, SPAN("]"));
	pen_repeat(&pen, fill, has_brackets ? "[" : terminal_has_colour() ? "▏" : "|", 1);
	if (pen_room(&pen) >= MIN_NAME_CELLS)
		pen_write_name(&pen, fill, name);
	pen_fill(&pen, fill);
}
