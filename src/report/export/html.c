#include "report/export/html.h"

#include "report/page/document.h"
#include "report/page/parts.h"

// Shared among the trees: two for each sample type.
enum { MAX_FRAMES = 160000 };

// Times are exact or left out. With so many, a file has some tens of MB.
enum { MAX_INTERVALS = 4000000, MAX_TIMED_FRAMES = 20000000 };

static bool holds_times(const struct report *report)
{
	const struct profile *whole = report->whole;
	return times_are_known(whole) && whole->intervals.len <= MAX_INTERVALS &&
	       whole->frames.len <= MAX_TIMED_FRAMES;
}

// Then a range's total needs the samples that the filters have removed.
static bool has_unfiltered_total(const struct report *report)
{
	return !report->settings.relative_percentages &&
	       report->view->samples.len < report->whole->samples.len;
}

static void write_values(struct page *page, const char *key, const struct profile *profile)
{
	json_write_open(json_write_key(&page->json, key), '[');
	for (size_t i = 0; i < profile->samples.len; i++)
		json_write_integer(&page->json,
				   profile_values(profile, i)[page->report->measure.column]);
	json_write_close(&page->json, ']');
}

// What the file needs to draw the timeline and to cut a range. Sample types share the first one's
// times unless they are of several kinds of event.
static void write_timed_samples(struct page *page)
{
	const struct report *report = page->report;
	struct json_writer *json = &page->json;
	bool is_first = report->measure.column == 0;
	if (is_first) {
		json_write_key(json, "samples");
		page_write_samples(page);
	}
	if (is_first || report->view->sample_types.len > 2) {
		json_write_key(json, "times");
		page_write_times(page);
	}
	write_values(page, "values", report->view);
	if (!has_unfiltered_total(report))
		return;
	write_values(page, "unfilteredValues", report->whole);
	if (is_first) {
		json_write_key(json, "unfilteredIntervals");
		page_write_intervals(page, &report->whole->intervals);
	}
}

static struct error *write_tree(struct page *page, const char *key, bool is_inverted)
{
	size_t max_frames = MAX(MAX_FRAMES / 2 / page->report->view->sample_types.len, 1000);
	struct page_tree_request wanted = {
		.is_inverted = is_inverted,
		.min_share = 1 / (double)max_frames,
		.max_frames = max_frames,
	};
	CLEANUP(page_tree_destroyp) struct page_tree *tree = NULL;
	TRY(page_tree_build(page, &wanted, &tree));
	json_write_key(&page->json, key);
	page_write_tree(page, tree);
	return NULL;
}

static struct error *write_views(struct page *page)
{
	struct json_writer *json = &page->json;
	json_write_open(json, '{');
	json_write_key(json, "summary");
	page_write_summary(page, page->report->measure.column == 0);
	json_write_key(json, "table");
	TRY(page_write_table(page, SIZE_MAX));
	TRY(write_tree(page, "tree", false));
	TRY(write_tree(page, "inverted", true));
	if (holds_times(page->report))
		write_timed_samples(page);
	json_write_close(json, '}');
	return NULL;
}

static struct error *write_sample_type(struct page *page, size_t column)
{
	struct report *chosen = page->report;
	if (column == chosen->measure.column)
		return write_views(page);

	AUTO_FREE char *number = memory_printf("%zu", column);
	struct report_settings settings = chosen->settings;
	settings.sample_index = number;
	CLEANUP(diag_deinit) struct diag repeated = {0};
	CLEANUP(report_deinit) struct report other;
	TRY(report_init(&other, chosen->type, chosen->whole, NULL, &settings, &repeated));
	page_drop_foreign_unit(&other);
	page->report = &other;
	struct error *err = write_views(page);
	page->report = chosen;
	return err;
}

// The file cannot change them, but its reader has to know of them.
static void write_filters(struct json_writer *json, const struct report_settings *settings)
{
	const struct filters *filters = &settings->filters;
	AUTO_FREE char *divisor = memory_printf("%.15g", settings->divide_by);
	const char *const named[][2] = {
		{"focus", filters->focus},
		{"ignore", filters->ignore},
		{"hide", filters->hide},
		{"show", filters->show},
		{"show_from", filters->show_from},
		{"prune_from", filters->prune_from},
		{"tagfocus", filters->tagfocus},
		{"tagignore", filters->tagignore},
		{"tagshow", filters->tagshow},
		{"taghide", filters->taghide},
		{"tagroot", settings->tagroot},
		{"tagleaf", settings->tagleaf},
		{"divide_by", settings->divide_by > 0 && settings->divide_by != 1 ? divisor : ""},
		{"relative_percentages", settings->relative_percentages ? "true" : ""},
		{"drop_negative", settings->drop_negative ? "true" : ""},
		{"blame", settings->blame ? "true" : ""},
		{"noinlines", settings->noinlines ? "true" : ""},
	};
	json_write_open(json_write_key(json, "filters"), '{');
	for (size_t i = 0; i < ARRAY_LEN(named); i++)
		if (span_of(named[i][1]).len)
			json_write_text(json_write_key(json, named[i][0]), span_of(named[i][1]));
	json_write_close(json, '}');
}

struct error *html_write(struct report *report, struct buffer *out)
{
	TRY(page_check(report));
	CLEANUP(buffer_deinit) struct buffer content = {0};
	CLEANUP(page_deinit) struct page page;
	page_init(&page, report, &content);
	struct json_writer *json = &page.json;
	write_filters(json, &report->settings);
	json_write_integer(json_write_key(json, "typeIndex"), (int64_t)report->measure.column);
	json_write_open(json_write_key(json, "types"), '[');
	for (size_t column = 0; column < report->view->sample_types.len; column++)
		TRY(write_sample_type(&page, column));
	json_write_close(json, ']');
	page_write_searched_files(&page);
	page_finish(&page);
	document_write_standalone(out, buffer_span(&content));
	return NULL;
}
