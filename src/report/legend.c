#include "report/legend.h"

#include "base/path.h"
#include "base/utf8.h"

enum { MAX_FILTER_BYTES = 80 };

struct lines {
	struct buffer *out;
	size_t room; // How many more are wanted.
	const char *ending;
};

static void add_line(struct lines *lines, const char *heading, struct span text)
{
	if (lines->room == 0)
		return;
	lines->room--;
	buffer_add_string(lines->out, heading);
	buffer_add(lines->out, text);
	buffer_add_string(lines->out, lines->ending);
}

static void describe_duration(struct report *report, struct buffer *text)
{
	int64_t duration = report->view->duration_nanos;
	scale_add_label(text, scale_automatic(SPAN("ns")), duration);
	buffer_add_string(text, ", Total samples = ");
	buffer_add(text, report_value(report, report->total));
	buffer_add_char(text, ' ');

	struct scale to_nanos = scale_between(report->sample_unit, SPAN("nanoseconds"));
	struct quantity busy = scale_apply(to_nanos, report->total);
	if (span_is(busy.unit, "ns") && busy.number != 0) {
		buffer_add_char(text, '(');
		report_add_share_column(text, number_truncate(busy.number), duration);
		buffer_add_char(text, ')');
	}
}

// The recording said all of it, remedies included. A reminder is enough.
static void add_reminder(struct lines *lines, struct span warning, size_t others, size_t columns)
{
	AUTO_FREE char *hint = others ? memory_printf(" (and %zu more in -comments)", others)
				      : memory_string(" (see -comments)");
	CLEANUP(buffer_deinit) struct buffer text = {0};
	if (!others && utf8_count(warning) <= columns && !span_contains(warning, "\n"))
		hint[0] = '\0';
	for (size_t used = strlen(hint);
	     warning.len && *warning.data != '\n' && used + (*hint != '\0') < columns; used++)
		utf8_add_character(&text, utf8_next(&warning));
	buffer_printf(&text, "%s%s", warning.len ? "…" : "", hint);
	add_line(lines, "", buffer_span(&text));
}

static void describe_comments(const struct report *report, struct lines *lines)
{
	size_t columns = report->settings.terminal_columns, warnings = 0;
	struct span first = {0};
	vec_for_each (comment, &report->view->comments) {
		struct span text = profile_text(report->view, *comment);
		if (columns && span_starts_with(text, "Warning: "))
			first = warnings++ ? first : text;
		else if (!span_starts_with(text, "#"))
			add_line(lines, "", text);
	}
	if (warnings)
		add_reminder(lines, first, warnings - 1, columns);
}

static void describe_profile(struct report *report, struct lines *lines)
{
	const struct profile *view = report->view;
	const struct mapping *program = view->mappings.len ? view->mappings.items : NULL;
	if (program && program->file)
		add_line(lines, "File: ", path_base(profile_text(view, program->file)));
	if (program && program->build_id)
		add_line(lines, "Build ID: ", profile_text(view, program->build_id));
	describe_comments(report, lines);
	if (report->sample_type.len)
		add_line(lines, "Type: ", report->sample_type);
	if (view->doc_url)
		add_line(lines, "Doc: ", profile_text(view, view->doc_url));

	CLEANUP(buffer_deinit) struct buffer text = {0};
	if (view->time_nanos) {
		number_add_time(&text, view->time_nanos);
		add_line(lines, "Time: ", buffer_span(&text));
	}
	if (view->duration_nanos) {
		text.len = 0;
		describe_duration(report, &text);
		add_line(lines, "Duration: ", buffer_span(&text));
	}
	if (view->base_coverage)
		add_line(lines, "Base: ", profile_text(view, view->base_coverage));
	if (view->coverage)
		add_line(lines, "Source: ", profile_text(view, view->coverage));
}

void legend_add_profile(struct report *report, struct buffer *out)
{
	describe_profile(report, &(struct lines){out, SIZE_MAX, "\n"});
}

void legend_add_title(struct report *report, struct buffer *out)
{
	describe_profile(report, &(struct lines){out, 1, ""});
}

void legend_add_filters(const struct report *report, struct buffer *out)
{
	const struct filters *filters = &report->settings.filters;
	// pprof: prune_from, tagroot and tagleaf are not listed.
	const char *const listed[][2] = {
		{"focus=", filters->focus},
		{"ignore=", filters->ignore},
		{"hide=", filters->hide},
		{"show=", filters->show},
		{"show_from=", filters->show_from},
		{"tagfocus=", filters->tagfocus},
		{"tagignore=", filters->tagignore},
		{"tagshow=", filters->tagshow},
		{"taghide=", filters->taghide},
		{"blame=", report->settings.blame ? "true" : ""},
	};
	const char *heading = "Active filters:\n";
	for (size_t i = 0; i < ARRAY_LEN(listed); i++) {
		struct span value = span_of(listed[i][1]);
		if (value.len == 0)
			continue;
		struct span shown = span_head(value, MAX_FILTER_BYTES - strlen(listed[i][0]));
		buffer_printf(out, "%s   %s%.*s%s\n", heading, listed[i][0], SPAN_ARG(shown),
			      shown.len < value.len ? "…" : "");
		heading = "";
	}
}

void legend_add(struct report *report, struct buffer *out)
{
	// A diff's duration is that of both sides added up, which would only mislead.
	if (labels_have_mark(report->whole, MARK_BASE))
		report->view->duration_nanos = 0;
	if (!report->settings.compact_labels)
		legend_add_profile(report, out);
	legend_add_filters(report, out);
}
