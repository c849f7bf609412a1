#include "analysis/function_table.h"
#include "report/page/parts.h"

static int compare_rows(const void *left, const void *right, UNUSED void *context)
{
	const struct function_row *a = left, *b = right;
	int order = COMPARE(MAX(magnitude(b->cum), magnitude(b->flat)),
			    MAX(magnitude(a->cum), magnitude(a->flat)));
	return order ? order : COMPARE(a->node, b->node);
}

struct error *page_write_table(struct page *page, size_t max_rows)
{
	const struct report *report = page->report;
	bool is_diff = page_is_diff(report);
	struct function_table_request request = {report->whole, &page->nodes, report->measure,
						 is_diff, report->settings.drop_negative};
	CLEANUP(function_table_deinit) struct function_table table;
	TRY(function_table_init(&table, &request));
	if (table.rows.len > max_rows)
		vec_sort(&table.rows, compare_rows, NULL);

	struct json_writer *json = &page->json;
	json_write_open(json, '{');
	json_write_integer(json_write_key(json, "count"), (int64_t)table.rows.len);
	json_write_bool(json_write_key(json, "judgesNoise"), table.judges_noise);
	json_write_open(json_write_key(json, "rows"), '[');
	table.rows.len = MIN(table.rows.len, max_rows);
	vec_for_each (row, &table.rows) {
		int64_t numbers[] = {row->flat, row->cum, row->base_flat, row->base_cum,
				     row->marks};
		json_write_open(json, '[');
		page_mention(page, row->node);
		page_write_integers(page, numbers, is_diff ? ARRAY_LEN(numbers) : 2);
		json_write_close(json, ']');
	}
	json_write_close(json, ']');
	json_write_close(json, '}');
	return NULL;
}
