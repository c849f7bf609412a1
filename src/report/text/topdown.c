#include "report/text/topdown.h"

#include "analysis/stacks/call_tree.h"
#include "analysis/stacks/nameless_runs.h"
#include "base/sort.h"
#include "report/legend.h"

// Below this depth a row gives its depth as a number, or the output would grow as its square.
enum { MAX_INDENTED_DEPTH = 100 };

struct thread_trees {
	struct report *report;
	struct node_table nodes;
	thread_group_vec threads;
	VEC(tree_box_vec) trees; // By thread.
	bool is_inverted;
};

static void thread_trees_deinit(struct thread_trees *all)
{
	vec_for_each (tree, &all->trees)
		vec_deinit(tree);
	vec_deinit(&all->trees);
	thread_groups_deinit(&all->threads);
	node_table_deinit(&all->nodes);
}

static void build_trees(struct thread_trees *all)
{
	struct report *report = all->report;
	struct call_tree_request request = {
		.nodes = &all->nodes,
		.measure = report->measure,
		.is_inverted = all->is_inverted,
		.min_share = report->settings.nodefraction,
		.drops_negative = report->settings.drop_negative,
	};
	vec_reserve(&all->trees, all->threads.len);
	all->trees.len = all->threads.len;
	call_tree_build_each(&request, &all->threads, all->trees.items);

	uint64_t smallest = 0;
	vec_for_each (tree, &all->trees) {
		vec_for_each (box, tree) {
			uint64_t size = magnitude(weight_value(box->all.total));
			if (size && (smallest == 0 || size < smallest))
				smallest = size;
		}
	}
	report_choose_unit(report, (int64_t)smallest, true);
}

// A parent is never narrower than its child, and in a tie stays before it.
static uint64_t widest_first(const void *index, void *boxes)
{
	return sort_descending(
		((const struct tree_box *)boxes)[*(const uint32_t *)index].all.width);
}

// By box: whether it is the root or among the `limit` widest. The caller frees the result.
static bool *choose_rows(const tree_box_vec *tree, int64_t limit)
{
	CLEANUP(vec_deinit) index_vec order = {0};
	for (uint32_t i = 0; i < tree->len; i++)
		vec_push(&order, i);
	if (limit > 0 && (uint64_t)limit < tree->len - 1) {
		vec_sort_by(&order, tree->items, {.number = widest_first});
		order.len = (size_t)limit + 1;
	}
	bool *is_shown = NEW_ARRAY(bool, tree->len);
	vec_for_each (box, &order)
		is_shown[*box] = true;
	return is_shown;
}

static void add_numbers(const struct thread_trees *all, struct buffer *out,
			const struct tree_box *box, const struct tree_box *root)
{
	// From the leaves, all of a first row is its own, and nothing of its callers' rows is.
	struct weight self = !all->is_inverted ? box->self.total
			     : box->depth == 1 ? box->all.total
					       : (struct weight){0};
	int64_t whole = all->report->measure.is_mean ? weight_value(root->all.total)
			: root->all.base	     ? root->all.base
						     : (int64_t)root->all.width;
	report_add_value_column(all->report, out, weight_value(box->all.total));
	buffer_add_char(out, ' ');
	report_add_share_column(out, weight_value(box->all.total), whole);
	buffer_add_char(out, ' ');
	report_add_value_column(all->report, out, weight_value(self));
	buffer_add_repeated(out, ' ', 2 + 2 * (size_t)MIN(box->depth, MAX_INDENTED_DEPTH));
	if (box->depth > MAX_INDENTED_DEPTH) {
		buffer_add_u64(out, box->depth);
		buffer_add_string(out, ": ");
	}
}

static void add_thread_name(const struct thread_trees *all, struct buffer *out,
			    const struct thread_group *thread)
{
	if (thread->name)
		buffer_add(out, profile_text(all->report->view, thread->name));
	else
		buffer_add_string(out, all->threads.len > 1 ? "(no thread)" : "(all)");
	if (thread->thread_count > 1)
		buffer_printf(out, " (%zu threads)", thread->thread_count);
	buffer_add_char(out, '\n');
}

static void add_tree(struct thread_trees *all, struct buffer *out, size_t thread)
{
	const tree_box_vec *tree = &all->trees.items[thread];
	const struct tree_box *root = tree->items;
	AUTO_FREE bool *is_shown = choose_rows(tree, all->report->settings.nodecount);
	buffer_add_string(out, "\n     total total%       self\n");
	add_numbers(all, out, root, root);
	add_thread_name(all, out, &all->threads.items[thread]);

	size_t left_out = root->thin_count;
	for (uint32_t i = 0; (i = call_tree_next(tree, i)) != NO_INDEX;) {
		const struct tree_box *box = &tree->items[i];
		if (!is_shown[i]) {
			left_out += is_shown[box->parent];
			continue;
		}
		left_out += box->thin_count;
		add_numbers(all, out, box, root);
		buffer_add(out, node_table_name(&all->nodes, box->node));
		buffer_add_string(out, box->is_inlined ? " (inline)\n" : "\n");
	}
	if (left_out)
		buffer_printf(out,
			      all->report->settings.drop_negative
				      ? "Left out %zu lighter or shrunken %s\n"
				      : "Left out %zu lighter %s; trim=false shows all\n",
			      left_out, left_out > 1 ? "branches" : "branch");
}

static struct error *write_trees(struct report *report, struct buffer *out, bool is_inverted)
{
	CLEANUP(thread_trees_deinit) struct thread_trees all = {report, .is_inverted = is_inverted};
	struct node_detail detail = report_node_detail(report);
	node_table_init(&all.nodes, report->view, &detail);
	bool has_folded = nameless_runs_fold(report->view, &all.nodes);
	all.threads =
		thread_groups_find(report->view, report->measure, report->settings.split_threads);
	build_trees(&all);

	legend_add(report, out);
	if (labels_have_mark(report->view, MARK_BASE))
		buffer_add_string(out,
				  "A diff: values are changes. The order adds up both sides.\n");
	if (has_folded)
		buffer_add_string(out,
				  "A run of nameless frames is one row; -addresses shows each.\n");
	if (all.threads.len == 0)
		buffer_add_string(out, "No samples\n");
	for (size_t i = 0; i < all.threads.len; i++)
		add_tree(&all, out, i);
	return NULL;
}

struct error *topdown_write(struct report *report, struct buffer *out)
{
	return write_trees(report, out, false);
}

struct error *bottomup_write(struct report *report, struct buffer *out)
{
	return write_trees(report, out, true);
}
