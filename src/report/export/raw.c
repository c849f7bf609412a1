#include "report/export/raw.h"

#include <inttypes.h>

#include "base/utf8.h"
#include "format/pprof/proto.h"
#include "model/pushed.h"
#include "report/text/label_text.h"

// Adds a fixed text, and then one of the profile's.
static void add_text(struct buffer *out, const char *before, const struct profile *view,
		     str_id text)
{
	buffer_add_string(out, before);
	buffer_add(out, profile_text(view, text));
}

static void drop_hidden_columns(struct report *report)
{
	if (report->settings.showcolumns)
		return;
	vec_own(&report->view->lines);
	vec_for_each (line, &report->view->lines)
		line->column = 0;
}

// pprof: it is cut to four characters, unit and all.
static void add_cut_duration(struct buffer *out, int64_t nanos)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	number_add_duration(&text, nanos);
	struct span rest = buffer_span(&text);
	for (int i = 0; i < 4 && rest.len; i++)
		utf8_add_character(out, utf8_next(&rest));
}

static void add_header(struct buffer *out, const struct profile *view)
{
	vec_for_each (comment, &view->comments) {
		add_text(out, "Comment: ", view, *comment);
		buffer_add_char(out, '\n');
	}
	if (view->doc_url) {
		add_text(out, "Doc: ", view, view->doc_url);
		buffer_add_char(out, '\n');
	}
	add_text(out, "PeriodType: ", view, view->period_type.type);
	add_text(out, " ", view, view->period_type.unit);
	buffer_printf(out, "\nPeriod: %" PRId64, view->period);
	if (view->time_nanos) {
		buffer_add_string(out, "\nTime: ");
		number_add_exact_time(out, view->time_nanos);
	}
	if (view->duration_nanos) {
		buffer_add_string(out, "\nDuration: ");
		add_cut_duration(out, view->duration_nanos);
	}
	buffer_add_string(out, "\nSamples:\n");

	CLEANUP(buffer_deinit) struct buffer types = {0};
	vec_for_each (type, &view->sample_types) {
		add_text(&types, " ", view, type->type);
		add_text(&types, "/", view, type->unit);
		buffer_add_string(&types, type->type == view->default_sample_type ? "[dflt]" : "");
	}
	buffer_add(out, span_trim(buffer_span(&types)));
	buffer_add_char(out, '\n');
}

static void add_label_group(struct report *report, struct buffer *out, struct label_list group)
{
	bool has_unit = false;
	vec_for_each (label, &group)
		has_unit |= label->unit != 0;
	add_text(out, "", report->view, group.items->key);
	vec_for_each (label, &group) {
		add_text(out, label == group.items ? ":[" : " ", report->view, label->text);
		if (!label->text)
			buffer_add_i64(out, label->number);
		if (has_unit)
			add_text(out, " ", report->view, label->unit);
	}
	buffer_add_char(out, ']');
}

static void add_samples(struct report *report, struct buffer *out)
{
	const struct profile *view = report->view;
	CLEANUP(label_texts_deinit)
	struct label_texts labels = {report, add_label_group, "                ", " ", "\n"};
	for (size_t i = 0; i < view->samples.len; i++) {
		const struct sample *sample = &view->samples.items[i];
		for (size_t column = 0; column < view->sample_types.len; column++)
			buffer_printf(out, " %10" PRId64, profile_values(view, i)[column]);
		buffer_add_string(out, ": ");
		for (size_t frame = 0; frame < sample->depth; frame++) {
			buffer_add_u64(
				out, view->locations.items[profile_stack(view, sample)[frame]].id);
			buffer_add_char(out, ' ');
		}
		buffer_add_char(out, '\n');
		buffer_add(out, label_texts_get(&labels, sample->label_set));
	}
}

static void add_location(struct buffer *out, const struct profile *view,
			 const struct location *location)
{
	buffer_printf(out, "%6" PRIu64 ": 0x%" PRIx64 " ", location->id, location->address);
	if (location->mapping != NO_INDEX)
		buffer_printf(out, "M=%" PRIu64 " ", view->mappings.items[location->mapping].id);
	buffer_add_string(out, location->is_folded ? "[F] " : "");
	for (size_t i = 0; i < location->line_count; i++) {
		const struct line *line = &profile_lines(view, location)[i];
		const struct function *function = &view->functions.items[line->function];
		add_text(out, i ? "\n             " : "", view, function->name);
		add_text(out, " ", view, function->file);
		buffer_printf(out, ":%" PRId64 ":%" PRId64 " s=%" PRId64, line->number,
			      line->column, function->start_line);
		if (function->system_name != function->name) {
			add_text(out, "(", view, function->system_name);
			buffer_add_char(out, ')');
		}
	}
	buffer_add_char(out, '\n');
}

static void add_mapping(struct buffer *out, const struct profile *view,
			const struct mapping *mapping)
{
	buffer_printf(out, "%" PRIu64 ": 0x%" PRIx64 "/0x%" PRIx64 "/0x%" PRIx64, mapping->id,
		      mapping->start, mapping->limit, mapping->offset);
	add_text(out, " ", view, mapping->file);
	add_text(out, " ", view, mapping->build_id);
	buffer_printf(out, " %s%s%s%s\n", mapping->has_functions ? "[FN]" : "",
		      mapping->has_filenames ? "[FL]" : "", mapping->has_line_numbers ? "[LN]" : "",
		      mapping->has_inline_frames ? "[IN]" : "");
}

struct error *raw_write(struct report *report, struct buffer *out)
{
	const struct profile *view = report->view;
	drop_hidden_columns(report);
	add_header(out, view);
	add_samples(report, out);
	buffer_add_string(out, "Locations\n");
	vec_for_each (location, &view->locations)
		add_location(out, view, location);
	buffer_add_string(out, "Mappings\n");
	vec_for_each (mapping, &view->mappings)
		add_mapping(out, view, mapping);
	return NULL;
}

struct error *raw_write_comments(struct report *report, struct buffer *out)
{
	vec_for_each (comment, &report->view->comments) {
		add_text(out, "", report->view, *comment);
		buffer_add_char(out, '\n');
	}
	return NULL;
}

struct error *raw_write_proto(struct report *report, struct buffer *out)
{
	drop_hidden_columns(report);
	pushed_unmark(report->view);
	if (report->settings.divide_by != 1) {
		vec_own(&report->view->values);
		vec_for_each (value, &report->view->values) {
			*value = report_divide(report, *value);
			if (*value == INT64_MIN)
				return error_new("divide_by makes a value overflow 64 bits");
		}
	}
	proto_write_gzip(report->view, out);
	return NULL;
}
