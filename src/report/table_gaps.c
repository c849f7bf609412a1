#include "report/table_gaps.h"

#include "base/sort.h"

enum { MAX_NAMES_LISTED = 3 };

// By str_id: how many of the cut tables, from the first on, have a row of that name.
static uint32_t *count_listings(const struct profile *profile)
{
	uint32_t *counts = NEW_ARRAY(uint32_t, strtab_count(profile->strings));
	for (uint32_t table = 0; table < profile->cut_tables.len; table++) {
		struct span rest = profile_text(profile, profile->cut_tables.items[table]), name;
		while (span_next_field(&rest, '\n', &name)) {
			str_id id = strtab_find(profile->strings, name);
			if (id != NO_INDEX && counts[id] == table)
				counts[id]++;
		}
	}
	return counts;
}

// By node: the sum of the sizes of the samples that pass it.
static double *weigh_nodes(const struct report *report, const struct node_table *nodes)
{
	const struct profile *view = report->view;
	double *weights = NEW_ARRAY(double, nodes->nodes.len);
	CLEANUP(vec_deinit) path_vec path = {0};
	for (size_t i = 0; i < view->samples.len; i++) {
		int64_t value = profile_values(view, i)[report->measure.column];
		node_table_path(nodes, &view->samples.items[i], &path);
		vec_for_each (step, &path)
			weights[step_node(*step)] += (double)magnitude(value);
	}
	return weights;
}

static int heaviest_first(const void *left, const void *right, void *context)
{
	const double *weights = context;
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	return weights[a] != weights[b] ? COMPARE(weights[b], weights[a]) : COMPARE(a, b);
}

static void warn(struct report *report, struct node_table *nodes, const index_vec *unknown)
{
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
		  report->whole->base_name ? "left out of the diff" : "may be too low in the sum",
		  buffer_string(&names));
}

bool *table_gaps_find(struct report *report, struct node_table *nodes)
{
	const struct profile *view = report->view;
	if (!view->cut_tables.len)
		return NULL;
	AUTO_FREE uint32_t *listings = count_listings(view);
	AUTO_FREE double *weights = weigh_nodes(report, nodes);
	AUTO_FREE bool *is_unknown = NEW_ARRAY(bool, nodes->nodes.len);
	CLEANUP(vec_deinit) index_vec unknown = {0};
	for (uint32_t i = 0; i < nodes->nodes.len; i++) {
		str_id name = nodes->nodes.items[i].name;
		is_unknown[i] = name && weights[i] > 0 && listings[name] < view->cut_tables.len;
		if (is_unknown[i])
			vec_push(&unknown, i);
	}
	if (!unknown.len)
		return NULL;
	vec_sort(&unknown, heaviest_first, weights);
	warn(report, nodes, &unknown);
	return view->base_name ? TAKE(is_unknown) : NULL;
}
