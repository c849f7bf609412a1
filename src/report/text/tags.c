#include "report/text/tags.h"

#include "analysis/label_totals.h"
#include "report/text/columns.h"

static void add_share(const struct report *report, struct buffer *table, int64_t value)
{
	if (report->total <= 0)
		return;
	buffer_add_string(table, " (");
	report_add_share_column(table, value, report->total);
	buffer_add_char(table, ')');
}

static void add_key(struct report *report, struct buffer *table, const struct label_total *values,
		    size_t count)
{
	int64_t sum = 0;
	for (size_t i = 0; i < count; i++)
		sum = wrapping_add(sum, values[i].weight.sum);
	buffer_add(table, profile_text(report->view, values->key));
	buffer_add_string(table, ":\t Total ");
	buffer_add(table, report_value(report, sum));
	buffer_add_string(table, " of ");
	buffer_add(table, report_value(report, report->total));
	add_share(report, table, sum);

	for (size_t i = 0; i < count; i++) {
		buffer_add_string(table, "\n \t");
		buffer_add(table, report_value(report, values[i].weight.sum));
		add_share(report, table, values[i].weight.sum);
		buffer_add_string(table, ":\t ");
		buffer_add(table, profile_text(report->view, values[i].value));
	}
	buffer_add_string(table, "\n\n");
}

struct error *tags_write(struct report *report, struct buffer *out)
{
	struct measure sums = {report->measure.column}; // pprof: even with -mean.
	CLEANUP(vec_deinit)
	label_total_vec totals =
		label_totals_count(report->view, sums, &report->label_units, report->output_unit);
	CLEANUP(buffer_deinit) struct buffer table = {0};
	for (size_t first = 0, end = 0; first < totals.len; first = end) {
		while (end < totals.len && totals.items[end].key == totals.items[first].key)
			end++;
		add_key(report, &table, totals.items + first, end - first);
	}
	columns_align_right(out, buffer_span(&table));
	return NULL;
}
