#include "report/text/compare.h"

#include <inttypes.h>
#include <stdio.h>

#include "analysis/diff/comparison.h"
#include "report/legend.h"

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

// Not the report's total, which is that of the sources if the base adds up to 0.
static int64_t base_total(const struct report *report, const struct comparison *result)
{
	return report->settings.relative_percentages ? result->before : result->whole_before;
}

static void add_summary(struct report *report, struct buffer *out, const struct comparison *result)
{
	int64_t change =
		change_size(&(struct change){.before = result->before, .after = result->after});
	legend_add(report, out);
	buffer_add_string(out, "Before: ");
	buffer_add(out, report_value(report, result->before));
	buffer_add_string(out, ", after: ");
	buffer_add(out, report_value(report, result->after));
	buffer_add_string(out, ", change: ");
	buffer_add(out, report_signed_value(report, change));
	buffer_printf(out, " (%s)\n", signed_percentage(change, result->before).text);
	if (result->scale != 1)
		buffer_printf(out, "Normalized: the values after are multiplied by %.4g\n",
			      result->scale);

	if (!result->has_counts) {
		buffer_add_string(
			out, report->whole->is_normalized
				     ? "Noise is not judged, since the profile was normalized on "
				       "loading; run stacktop -compare for that\n"
				     : "Noise is not judged, since the numbers of samples are "
				       "unknown\n");
		return;
	}
	size_t real = 0;
	vec_for_each (row, &result->changes)
		real += row->exceeds_noise;
	buffer_printf(out,
		      "* marks the %zu of %zu changes that exceed sampling noise (%" PRIu64
		      " and %" PRIu64 " samples%s)\n",
		      real, result->changes.len, result->count_before, result->count_after,
		      result->are_counts_inferred ? ", by the values' common divisor" : "");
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
	buffer_add_right_aligned(out, report_signed_value(report, change), CHANGE_COLUMNS);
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
	double cutoff = settings->nodefraction *
			(double)MAX(magnitude(result->before), magnitude(result->after));
	index_vec rows = {0};
	for (uint32_t i = 0; i < result->changes.len; i++) {
		const struct change *row = &result->changes.items[i];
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

static bool is_above_limit(const struct report *report, const struct comparison *result,
			   int64_t change)
{
	return (double)change * 100 >
	       report->settings.fail_above * (double)magnitude(base_total(report, result));
}

static bool fails(const struct report *report, const struct comparison *result,
		  const struct change *row)
{
	return (!result->has_counts || row->exceeds_noise) &&
	       is_above_limit(report, result, change_size(row));
}

// Every function is judged, whether or not it has a row.
static void judge(struct report *report, struct node_table *nodes, const struct comparison *result)
{
	double limit = report->settings.fail_above;
	int64_t total = base_total(report, result);
	if (!result->has_counts)
		diag_warn(report->diag,
			  "-fail_above goes by size alone, since noise cannot be judged");
	vec_for_each (row, &result->changes) {
		int64_t change = change_size(row);
		if (!fails(report, result, row))
			continue;
		report->raises_alarm = true;
		struct span name = node_table_name(nodes, row->node);
		if (total)
			diag_note(report->diag,
				  "Above -fail_above=%g: %.*s grew by %s of the base's total",
				  limit, SPAN_ARG(name), number_percentage(change, total).text);
		else
			diag_note(report->diag,
				  "Above -fail_above=%g: %.*s grew, and the base's total is 0",
				  limit, SPAN_ARG(name));
	}
}

// A check in CI must not pass because it saw nothing.
static struct error *require_evidence(const struct report *report, const struct comparison *result)
{
	const struct profile *whole = report->whole;
	struct span sampled_by = profile_text(whole, whole->period_type.type);
	if (report->view->samples.len == 0)
		return error_new(
			"-fail_above has nothing to judge, since the filters left no sample");
	// No allocations or no waiting is good news, but any program takes time.
	if (result->whole_after == 0 && (span_is(sampled_by, "cpu") || span_is(sampled_by, "wall")))
		return error_new("-fail_above has nothing to judge, since %s has no samples",
				 profile_string(whole, whole->source_name));
	if (result->after == 0 && result->whole_after != 0)
		diag_warn(report->diag,
			  "-fail_above cannot fail, since the filters left only the base");
	return NULL;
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
					     settings->sort == SORT_CUM, settings->normalize};
	CLEANUP(comparison_deinit) struct comparison result;
	TRY(comparison_init(&result, &request));
	if (settings->fail_above >= 0)
		TRY(require_evidence(report, &result));

	CLEANUP(vec_deinit) index_vec rows = choose_rows(report, &result);
	uint64_t smallest = 0;
	vec_for_each (row, &rows) {
		uint64_t size = magnitude(change_size(&result.changes.items[*row]));
		smallest = size ? size : smallest;
	}
	report_choose_unit(report, (int64_t)smallest, true);

	add_summary(report, out, &result);
	if (rows.len < result.changes.len)
		buffer_printf(out, "Showing %zu of %zu rows\n", rows.len, result.changes.len);
	buffer_printf(out, "    before      after      change    change%%   of total   (%s)\n",
		      request.is_cumulative ? "cum" : "flat");
	vec_for_each (row, &rows)
		add_row(report, out, &nodes, &result.changes.items[*row],
			base_total(report, &result));
	if (settings->fail_above >= 0)
		judge(report, &nodes, &result);
	return NULL;
}
