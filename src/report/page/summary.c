#include "analysis/label_totals.h"
#include "model/times.h"
#include "report/legend.h"
#include "report/page/parts.h"
#include "report/page/totals.h"

enum { MAX_LABEL_VALUES = 200 };

static void write_string(struct page *page, const char *key, str_id text)
{
	json_write_text(json_write_key(&page->json, key), profile_text(page->report->view, text));
}

static void write_description(struct page *page)
{
	struct report *report = page->report;
	const struct profile *view = report->view;
	struct json_writer *json = &page->json;
	write_string(page, "source", view->source_name);
	write_string(page, "baseSource", view->base_name);
	write_string(page, "coverage", view->coverage);
	write_string(page, "baseCoverage", view->base_coverage);
	write_string(page, "program", view->mappings.len ? view->mappings.items->file : 0);
	json_write_integer(json_write_key(json, "duration"), view->duration_nanos);

	CLEANUP(buffer_deinit) struct buffer legend = {0};
	legend_add_profile(report, &legend);
	json_write_text(json_write_key(json, "legend"), buffer_span(&legend));
	json_write_integer(json_write_key(json, "typeIndex"), (int64_t)report->measure.column);
	json_write_bool(json_write_key(json, "isMean"), report->measure.is_mean);
	json_write_bool(json_write_key(json, "hasTimes"), times_are_known(view));
	json_write_bool(json_write_key(json, "isNormalized"), view->is_normalized);
}

static void write_warnings(struct page *page)
{
	const struct profile *view = page->report->view;
	CLEANUP(buffer_deinit) struct buffer warnings = {0};
	buffer_add(&warnings, profile_text(view, view->warnings));
	AUTO_FREE char *loss = report_rounding_loss(page->report);
	if (loss)
		buffer_printf(&warnings, "%s\n", loss);
	json_write_text(json_write_key(&page->json, "warnings"), buffer_span(&warnings));
}

static void write_types(struct page *page)
{
	const struct profile *view = page->report->view;
	json_write_open(json_write_key(&page->json, "types"), '[');
	vec_for_each (type, &view->sample_types)
		json_write_text(&page->json, profile_text(view, type->type));
	json_write_close(&page->json, ']');
}

static void write_label(struct page *page, const struct label_total *totals, size_t count)
{
	struct json_writer *json = &page->json;
	json_write_open(json, '{');
	write_string(page, "key", totals->key);
	json_write_integer(json_write_key(json, "count"), (int64_t)count);
	json_write_open(json_write_key(json, "values"), '[');
	for (size_t i = 0; i < MIN(count, MAX_LABEL_VALUES); i++) {
		CLEANUP(buffer_deinit) struct buffer range = {0};
		if (totals[i].is_number)
			label_total_add_range(page->report->view, &page->report->label_units,
					      &totals[i], &range);
		page_write_label_value(page, totals[i].value, weight_value(totals[i].weight),
				       buffer_span(&range));
	}
	json_write_close(json, ']');
	json_write_close(json, '}');
}

static void write_labels(struct page *page)
{
	struct report *report = page->report;
	CLEANUP(vec_deinit)
	label_total_vec totals = label_totals_count(report->view, report->measure,
						    &report->label_units, SPAN("auto"));
	json_write_open(json_write_key(&page->json, "labels"), '[');
	for (size_t first = 0, end = 0; first < totals.len; first = end) {
		while (end < totals.len && totals.items[end].key == totals.items[first].key)
			end++;
		struct span key = profile_text(report->view, totals.items[first].key);
		if (!span_is(key, BASE_LABEL_KEY) && !span_starts_with(key, TABLE_LABEL_KEY))
			write_label(page, totals.items + first, end - first);
	}
	json_write_close(&page->json, ']');
}

void page_write_summary(struct page *page, bool lists_types)
{
	struct json_writer *json = &page->json;
	json_write_open(json, '{');
	write_description(page);
	write_warnings(page);
	if (lists_types)
		write_types(page);
	page_write_units(json, page->report->scale, page->report->settings.divide_by);
	json_write_text(json_write_key(json, "unit"), page->report->sample_unit);
	json_write_real(json_write_key(json, "factor"), report_factor(page->report));
	json_write_integer(json_write_key(json, "total"), page->report->total);

	struct totals shown = totals_count(page->nodes.profile, page->report->measure, NULL);
	json_write_bool(json_write_key(json, "isDiff"), page_is_diff(page->report));
	json_write_bool(json_write_key(json, "isEmpty"), !shown.has_values);
	json_write_bool(json_write_key(json, "hasNegatives"), shown.has_negatives);
	page_totals_write(page, "shown", &shown);
	write_labels(page);
	json_write_close(json, '}');
}
