#include "report/text/gate.h"

// All callers of a function that grew have grown too, and naming each would bury it.
enum { MAX_CALLERS_NAMED = 5 };

// Not the report's total, which is that of the sources if the base adds up to 0.
int64_t gate_base_total(const struct report *report, const struct comparison *result)
{
	return report->settings.relative_percentages ? result->total.before : result->whole_before;
}

static bool is_above_limit(const struct report *report, const struct comparison *result,
			   int64_t change)
{
	return (double)change * 100 >
	       report->settings.fail_above * (double)magnitude(gate_base_total(report, result));
}

static bool fails(const struct report *report, const struct comparison *result,
		  const struct change *change)
{
	return (!noise_is_judged(&result->noise) || change->exceeds_noise) &&
	       is_above_limit(report, result, change_size(change));
}

static void raise_alarm(struct report *report, const struct comparison *result, struct span name,
			const char *extent, const struct change *change)
{
	double limit = report->settings.fail_above;
	int64_t total = gate_base_total(report, result);
	report->raises_alarm = true;
	if (total)
		diag_note(report->diag,
			  "Above -fail_above=%g: %.*s%s grew by %s of the base's total", limit,
			  SPAN_ARG(name), extent,
			  number_percentage(change_size(change), total).text);
	else
		diag_note(report->diag,
			  "Above -fail_above=%g: %.*s%s grew, and the base's total is 0", limit,
			  SPAN_ARG(name), extent);
}

void gate_judge(struct report *report, struct node_table *nodes, const struct comparison *result)
{
	if (!noise_is_judged(&result->noise))
		diag_warn(report->diag, "-fail_above goes by size alone, since noise cannot be "
					"judged; give several runs a side");
	if (fails(report, result, &result->total))
		raise_alarm(report, result, SPAN("the total"), "", &result->total);

	AUTO_FREE bool *is_named = NEW_ARRAY(bool, nodes->nodes.len);
	vec_for_each (row, &result->flat.list) {
		is_named[row->node] = fails(report, result, row);
		if (is_named[row->node])
			raise_alarm(report, result, node_table_name(nodes, row->node), "", row);
	}
	size_t callers = 0;
	vec_for_each (row, &result->cum.list)
		if (!is_named[row->node] && fails(report, result, row) &&
		    ++callers <= MAX_CALLERS_NAMED)
			raise_alarm(report, result, node_table_name(nodes, row->node),
				    " with all that it calls", row);
	if (callers > MAX_CALLERS_NAMED)
		diag_note(report->diag, "So did %zu more; -cum lists them",
			  callers - MAX_CALLERS_NAMED);
}

struct error *gate_require_evidence(const struct report *report, const struct comparison *result)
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
	if (result->total.after == 0 && result->whole_after != 0)
		diag_warn(report->diag,
			  "-fail_above cannot fail, since the filters left only the base");
	return NULL;
}
