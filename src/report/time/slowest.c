#include "report/time/slowest.h"

#include "analysis/time/longest_calls.h"
#include "report/legend.h"
#include "report/text/columns.h"

struct slowest {
	struct report *report;
	struct track_table tracks;
	struct node_table nodes;
	struct longest_calls calls;
	struct scale scale;
	struct number_map library_functions; // By name. A node may lack the file that tells.
};

static void slowest_deinit(struct slowest *slowest)
{
	track_table_deinit(&slowest->tracks);
	node_table_deinit(&slowest->nodes);
	longest_calls_deinit(&slowest->calls);
	number_map_deinit(&slowest->library_functions);
}

static void find_library_functions(struct slowest *slowest)
{
	const struct profile *view = slowest->report->view;
	vec_for_each (function, &view->functions)
		if (frame_origin_guess(profile_text(view, function->name),
				       profile_text(view, function->file)) != ORIGIN_PROGRAM)
			number_map_intern(&slowest->library_functions, function->name, 0);
}

static bool is_own(const struct slowest *slowest, uint32_t node)
{
	return node_table_origin(&slowest->nodes, node) == ORIGIN_PROGRAM &&
	       number_map_get(&slowest->library_functions, slowest->nodes.nodes.items[node].name) ==
		       NO_INDEX;
}

// The call itself, its first callee, the last that is the program's own, and the very last.
static void add_path(struct slowest *slowest, const struct long_call *call, struct buffer *out)
{
	const index_vec *callees = &call->callees;
	size_t own = 0;
	for (size_t i = 0; i < callees->len; i++)
		if (is_own(slowest, callees->items[i]))
			own = i;
	buffer_add(out, node_table_name(&slowest->nodes, call->slice.node));
	for (size_t i = 0, next = 0; i < callees->len; i++) {
		if (i != 0 && i != own && i != callees->len - 1)
			continue;
		buffer_add_string(out, i > next ? " > ... > " : " > ");
		buffer_add(out, node_table_name(&slowest->nodes, callees->items[i]));
		next = i + 1;
	}
	if (callees->len)
		buffer_printf(out, " (%.0f%%)",
			      100 * (double)call->callee_time / (double)call->slice.duration);
}

static void add_rows(struct slowest *slowest, struct buffer *out)
{
	const struct profile *view = slowest->report->view;
	CLEANUP(buffer_deinit) struct buffer table = {0};
	buffer_add_string(&table, "duration\t start\t waiting\t thread\t  where most of it went\n");
	vec_for_each (call, &slowest->calls.items) {
		scale_add_label(&table, slowest->scale, call->slice.duration);
		buffer_add_string(&table, "\t ");
		time_range_add_offset(&table, &view->axis, call->slice.start);
		buffer_printf(&table, "\t %.0f%%\t %s\t  ",
			      100 * (double)call->slice.waiting / (double)call->slice.duration,
			      profile_string(view, slowest->tracks.tracks.items[call->track].name));
		add_path(slowest, call, &table);
		buffer_add_char(&table, '\n');
	}
	columns_align_right(out, buffer_span(&table));
}

static void add_summary(struct slowest *slowest, struct buffer *out)
{
	const struct longest_calls *calls = &slowest->calls;
	buffer_printf(out, "Showing %zu of %zu %s; the median is ", calls->items.len, calls->count,
		      calls->count == 1 ? "stretch" : "stretches");
	scale_add_label(out, slowest->scale, calls->median);
	buffer_add_string(out, ".\nEach end is exact to about ");
	scale_add_label(out, slowest->scale, slowest->report->view->axis.resolution);
	buffer_add_string(out, ". Calls with no sample between them count as one.\n");
}

static void warn_of_crowds(const struct slowest *slowest)
{
	vec_for_each (track, &slowest->tracks.tracks) {
		if (!track->is_crowd)
			continue;
		diag_warn(
			slowest->report->diag,
			"threads or goroutines that have no ids of their own are left out, such as %s",
			profile_string(slowest->tracks.view, track->name));
		return;
	}
}

struct error *slowest_write(struct report *report, struct buffer *out)
{
	TRY(time_range_require_times(report->view, report->type->name));
	bool has_time_unit = units_are_convertible(report->output_unit, SPAN("ns"));
	CLEANUP(slowest_deinit)
	struct slowest slowest = {
		report, .scale = scale_between(SPAN("ns"),
					       has_time_unit ? report->output_unit : SPAN("auto"))};
	struct node_detail detail = report_node_detail(report);
	node_table_init(&slowest.nodes, report->view, &detail);
	track_table_init(&slowest.tracks, report->view);

	AUTO_FREE bool *is_chosen = NEW_ARRAY(bool, slowest.nodes.nodes.len);
	for (uint32_t i = 0; i < slowest.nodes.nodes.len; i++)
		is_chosen[i] = regex_search(report->pattern, node_table_name(&slowest.nodes, i));
	longest_calls_init(&slowest.calls, &slowest.tracks, &slowest.nodes, is_chosen,
			   (size_t)MAX(report->settings.nodecount, 0));
	warn_of_crowds(&slowest);
	if (!slowest.calls.count)
		return error_new("slowest: no sample is under a function that matches %s",
				 report->pattern_text);
	legend_add(report, out);
	add_summary(&slowest, out);
	find_library_functions(&slowest);
	add_rows(&slowest, out);
	return NULL;
}
