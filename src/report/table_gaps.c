#include "report/table_gaps.h"

#include <math.h>

#include "model/labels.h"

enum { MAX_NAMES_LISTED = 3 };

// By str_id: how many of the cut tables, from the first on, have a row of that name.
static uint32_t *count_listings(const struct profile *profile)
{
	uint32_t *counts = NEW_ARRAY(uint32_t, strtab_count(profile->strings));
	for (uint32_t table = 0; table < profile->cut_tables.len; table++) {
		struct span rest = profile_text(profile, profile->cut_tables.items[table].names),
			    name;
		while (span_next_field(&rest, '\n', &name)) {
			str_id id = strtab_find(profile->strings, name);
			if (id != NO_INDEX && counts[id] == table)
				counts[id]++;
		}
	}
	return counts;
}

// By node: the sum of the sizes of the samples that pass it, or that end in it.
static double *weigh_nodes(const struct report *report, const struct node_table *nodes,
			   bool is_flat)
{
	const struct profile *view = report->view;
	double *weights = NEW_ARRAY(double, nodes->nodes.len);
	AUTO_FREE uint8_t *marks = labels_find_marks(view);
	CLEANUP(vec_deinit) path_vec path = {0};
	for (size_t i = 0; i < view->samples.len; i++) {
		int64_t value = profile_values(view, i)[report->measure.column];
		node_table_path(nodes, &view->samples.items[i], &path);
		bool has_flat = !(marks[view->samples.items[i].label_set] & MARK_CUM_ONLY);
		vec_for_each (step, &path)
			if (!is_flat || (has_flat && step == &vec_last(&path)))
				weights[step_node(*step)] += (double)magnitude(value);
	}
	return weights;
}

// A function with more flat than this dwarfs what it can have had in a table that lacks it.
static double find_telling_flat(const struct report *report)
{
	enum { MARGIN = 3 }; // On the sum of both sides, so about twice that on one.
	double share = 0, total = 0;
	vec_for_each (table, &report->whole->cut_tables)
		share += table->missing_share;
	AUTO_FREE uint8_t *marks = labels_find_marks(report->whole);
	for (size_t i = 0; i < report->whole->samples.len; i++)
		if (!(marks[report->whole->samples.items[i].label_set] & MARK_CUM_ONLY))
			total += (double)magnitude(
				profile_values(report->whole, i)[report->measure.column]);
	return MARGIN * share * total / (double)report->whole->cut_tables.len;
}

static int heaviest_first(const void *left, const void *right, void *context)
{
	const double *weights = context;
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	return weights[a] != weights[b] ? COMPARE(weights[b], weights[a]) : COMPARE(a, b);
}

static void warn(struct report *report, struct node_table *nodes, const index_vec *unknown,
		 const char *effect)
{
	if (!unknown->len)
		return;
	CLEANUP(buffer_deinit) struct buffer names = {0};
	for (size_t i = 0; i < MIN(unknown->len, MAX_NAMES_LISTED); i++) {
		buffer_add_string(&names, i ? ", " : "");
		buffer_add(&names, node_table_name(nodes, unknown->items[i]));
	}
	if (unknown->len > MAX_NAMES_LISTED)
		buffer_printf(&names, " and %zu more", unknown->len - MAX_NAMES_LISTED);
	diag_warn(report->diag,
		  "a pasted table is cut short, so what it has no row for is unknown and %s: %s; "
		  "print tables with -nodecount=0 -nodefraction=0",
		  effect, buffer_string(&names));
}

bool *table_gaps_find(struct report *report, struct node_table *nodes)
{
	const struct profile *view = report->view;
	if (!view->cut_tables.len)
		return NULL;
	AUTO_FREE uint32_t *listings = count_listings(view);
	AUTO_FREE double *weights = weigh_nodes(report, nodes, false);
	AUTO_FREE double *flats = weigh_nodes(report, nodes, true);
	// Only a -diff_base keeps each side's total.
	bool can_tell =
		labels_have_mark(report->whole, MARK_BASE) && report->settings.sort != SORT_CUM;
	double telling_flat = can_tell ? find_telling_flat(report) : INFINITY;
	AUTO_FREE bool *is_unknown = NEW_ARRAY(bool, nodes->nodes.len);
	CLEANUP(vec_deinit) index_vec unknown = {0}, telling = {0};
	for (uint32_t i = 0; i < nodes->nodes.len; i++) {
		str_id name = nodes->nodes.items[i].name;
		if (!name || weights[i] == 0 || listings[name] == view->cut_tables.len)
			continue;
		is_unknown[i] = flats[i] < telling_flat;
		index_vec *list = is_unknown[i] ? &unknown : &telling;
		vec_push(list, i);
	}
	vec_sort(&unknown, heaviest_first, weights);
	warn(report, nodes, &unknown,
	     view->base_name ? "left out of the diff" : "may be too low in the sum");
	warn(report, nodes, &telling, "taken as 0 where the other side has far more");
	return view->base_name && unknown.len ? TAKE(is_unknown) : NULL;
}
