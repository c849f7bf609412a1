#include "report/text/compare.h"

#include <inttypes.h>
#include <stdio.h>

#include "analysis/diff/comparison.h"
#include "base/utf8.h"
#include "report/legend.h"
#include "report/text/gate.h"

enum { CHANGE_COLUMNS = 11, PERCENT_COLUMNS = 10 };

struct signed_percentage {
	char text[32];
};

static struct signed_percentage signed_percentage(int64_t change, int64_t whole)
{
	struct signed_percentage result = {"0%"};
	if (change && whole)
		snprintf(result.text, sizeof(result.text), "%+.2f%%",
			 (double)change / (double)magnitude(whole) * 100);
	else if (change)
		strcpy(result.text, "-");
	return result;
}

static const struct changes *shown_changes(const struct report *report,
					   const struct comparison *result)
{
	return report->settings.sort == SORT_CUM ? &result->cum : &result->flat;
}

static const char *why_unjudged(const struct report *report, const struct comparison *result)
{
	if (report->whole->is_normalized)
		return "the profile was normalized on loading; run stacktop -compare for that";
	if (result->sampling == SAMPLING_WALL)
		return "wall time needs several runs a side for that";
	return "the numbers of samples are unknown";
}

static void add_least_growth(struct report *report, struct buffer *out, double growth,
			     int64_t before)
{
	int64_t whole_units = number_truncate(ceil(growth));
	buffer_add(out, report_signed_value(report, whole_units));
	if (before)
		buffer_printf(out, " (%s)", signed_percentage(whole_units, before).text);
}

static void add_noise(struct report *report, struct buffer *out, struct node_table *nodes,
		      const struct comparison *result)
{
	const struct changes *changes = shown_changes(report, result);
	size_t real = 0;
	vec_for_each (row, &changes->list)
		real += row->exceeds_noise;
	buffer_printf(out, "* marks the %zu of %zu changes that exceed ", real, changes->list.len);
	if (result->noise.has_spread_test)
		buffer_add_string(out, "the spread between runs\n");
	else
		buffer_printf(out, "sampling noise (%" PRIu64 " and %" PRIu64 " samples)\n",
			      result->sample_counts[BEFORE], result->sample_counts[AFTER]);

	// Normalizing leaves the total no way to change.
	bool has_total = !report->settings.normalize || !changes->heaviest.before;
	buffer_add_string(out, "Smallest change that could show: ");
	if (has_total) {
		add_least_growth(report, out, result->least_total_growth, result->total.before);
		buffer_add_string(out, " in the total");
	}
	if (changes->heaviest.before) {
		buffer_add_string(out, has_total ? ", " : "");
		add_least_growth(report, out, changes->least_growth, changes->heaviest.before);
		buffer_add_string(out, " in ");
		buffer_add(out, node_table_name(nodes, changes->heaviest.node));
	}
	buffer_add_char(out, '\n');
}

static void add_summary(struct report *report, struct buffer *out, struct node_table *nodes,
			const struct comparison *result)
{
	const struct change *total = &result->total;
	const double *runs = result->noise.runs;
	legend_add(report, out);
	buffer_add_string(out, "Before: ");
	buffer_add(out, report_value(report, total->before));
	buffer_add_string(out, ", after: ");
	buffer_add(out, report_value(report, total->after));
	buffer_add_string(out, ", change: ");
	buffer_add(out, report_signed_value(report, change_size(total)));
	buffer_printf(out, " (%s)%s\n", signed_percentage(change_size(total), total->before).text,
		      total->exceeds_noise ? " *" : "");
	if (runs[BEFORE] > 1 || runs[AFTER] > 1)
		buffer_printf(out, "Values are the means of %.0f and %.0f runs\n", runs[BEFORE],
			      runs[AFTER]);
	if (report->settings.normalize && result->scale != 1)
		buffer_printf(out, "Normalized: the values after are multiplied by %.4g\n",
			      result->scale);
	if (noise_is_judged(&result->noise))
		add_noise(report, out, nodes, result);
	else
		buffer_printf(out, "Noise is not judged, since %s\n", why_unjudged(report, result));
}

static void add_row(struct report *report, struct buffer *out, struct node_table *nodes,
		    const struct change *row, int64_t total)
{
	int64_t change = change_size(row);
	struct signed_percentage own = signed_percentage(change, row->before);
	struct signed_percentage share = signed_percentage(change, total);
	report_add_value_column(report, out, row->before);
	buffer_add_char(out, ' ');
	report_add_value_column(report, out, row->after);
	buffer_add_char(out, ' ');
	utf8_add_right_aligned(out, report_signed_value(report, change), CHANGE_COLUMNS);
	buffer_printf(out, " %*s %*s %c ", PERCENT_COLUMNS,
		      row->is_new    ? "new"
		      : row->is_gone ? "gone"
				     : own.text,
		      PERCENT_COLUMNS, share.text, row->exceeds_noise ? '*' : ' ');
	buffer_add(out, node_table_name(nodes, row->node));
	buffer_add_char(out, '\n');
}

static index_vec choose_rows(const struct report *report, const struct comparison *result)
{
	const struct report_settings *settings = &report->settings;
	double cutoff = settings->nodefraction * (double)MAX(magnitude(result->total.before),
							     magnitude(result->total.after));
	const struct changes *changes = shown_changes(report, result);
	index_vec rows = {0};
	for (uint32_t i = 0; i < changes->list.len; i++) {
		const struct change *row = &changes->list.items[i];
		bool is_heavy =
			(double)MAX(magnitude(row->before), magnitude(row->after)) >= cutoff;
		if ((is_heavy || row->exceeds_noise) &&
		    !(settings->drop_negative && change_size(row) < 0))
			vec_push(&rows, i);
	}
	if (settings->nodecount > 0)
		rows.len = MIN(rows.len, (uint64_t)settings->nodecount);
	return rows;
}

struct error *compare_write(struct report *report, struct buffer *out)
{
	const struct report_settings *settings = &report->settings;
	if (report->measure.is_mean)
		return error_new("compare shows sums, so it does not take mean");
	struct node_detail detail = report_node_detail(report);
	CLEANUP(node_table_deinit) struct node_table nodes;
	node_table_init(&nodes, report->view, &detail);
	struct comparison_request request = {report->whole, &nodes, report->measure.column,
					     settings->normalize};
	CLEANUP(comparison_deinit) struct comparison result;
	TRY(comparison_init(&result, &request));
	if (settings->fail_above >= 0)
		TRY(gate_require_evidence(report, &result));

	const struct changes *changes = shown_changes(report, &result);
	CLEANUP(vec_deinit) index_vec rows = choose_rows(report, &result);
	uint64_t smallest = 0;
	vec_for_each (row, &rows) {
		uint64_t size = magnitude(change_size(&changes->list.items[*row]));
		smallest = size ? size : smallest;
	}
	report_choose_unit(report, (int64_t)smallest, true);

	add_summary(report, out, &nodes, &result);
	if (rows.len < changes->list.len)
		buffer_printf(out, "Showing %zu of %zu rows\n", rows.len, changes->list.len);
	buffer_printf(out, "    before      after      change    change%%   of total   (%s)\n",
		      settings->sort == SORT_CUM ? "cum" : "flat");
	vec_for_each (row, &rows)
		add_row(report, out, &nodes, &changes->list.items[*row],
			gate_base_total(report, &result));
	if (settings->fail_above >= 0)
		gate_judge(report, &nodes, &result);
	return NULL;
}
