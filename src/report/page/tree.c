#include "analysis/graph/order.h"
#include "analysis/stacks/tree_zoom.h"
#include "report/page/parts.h"

static struct error *choose_pivot(struct page *page, struct page_subject subject,
				  struct call_tree_request *request, size_t *candidates_out)
{
	CLEANUP(vec_deinit) index_vec found = {0};
	TRY(page_find_nodes(page, subject, &found));
	if (found.len == 0)
		return error_new("no function matches %s", subject.pattern);
	*candidates_out = found.len;
	request->has_pivot = true;
	request->pivot = found.items[0];
	if (found.len == 1)
		return NULL;

	CLEANUP(graph_deinit) struct graph graph;
	graph_init(&graph, &page->nodes, request->measure, false);
	const struct vertex *vertices = graph.vertices.items;
	vec_for_each (node, &found)
		if (magnitude(vertices[*node].cum.sum) >
		    magnitude(vertices[request->pivot].cum.sum))
			request->pivot = *node;
	return NULL;
}

static uint64_t key_as_number(const char *text)
{
	uint64_t number;
	memcpy(&number, text, PAGE_KEY_CHARS);
	return number;
}

// It stops at the first key that is unknown.
static index_vec resolve_keys(const struct page *page, struct span keys)
{
	CLEANUP(number_map_deinit) struct number_map nodes = {0};
	for (uint32_t i = 0; keys.len && i < page->nodes.nodes.len; i++)
		number_map_intern(&nodes, key_as_number(page_key_of(page, i).text), i);
	index_vec path = {0};
	for (struct span key; span_next_field(&keys, '.', &key) && key.len == PAGE_KEY_CHARS;) {
		uint32_t node = number_map_get(&nodes, key_as_number(key.data));
		if (node == NO_INDEX)
			break;
		vec_push(&path, node);
	}
	return path;
}

// The least width that leaves no more than `count` boxes. However many there are in one very deep
// stack, those that a reader would miss stay.
static uint64_t width_for_count(const tree_box_vec *tree, size_t count)
{
	CLEANUP(vec_deinit) u64_vec widths = {0};
	vec_for_each (box, tree)
		vec_push(&widths, box->all.width);
	uint64_t low = 0, high = tree->items[0].all.width / 100;
	while (low < high) {
		uint64_t middle = low + (high - low) / 2;
		size_t left = 0;
		vec_for_each (width, &widths)
			left += *width >= middle;
		if (left <= count)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

static void cut_thin_boxes(tree_box_vec *tree, uint64_t min_width, bool is_paged)
{
	vec_for_each (box, tree) {
		if (is_paged && box == tree->items)
			continue;
		for (; box->child_count; box->child_count--, box->thin_count++) {
			const struct tree_sums *last =
				&tree->items[box->first_child + box->child_count - 1].all;
			if (last->width >= min_width)
				break;
			weight_add(&box->thin.total, last->total);
			box->thin.base += last->base;
			box->thin.width += last->width;
		}
	}
}

static tree_box_vec build(struct call_tree_request *request, size_t max_frames)
{
	tree_box_vec tree = tree_zoom_build(request);
	if (tree.len > max_frames)
		cut_thin_boxes(&tree, width_for_count(&tree, max_frames), request->child_limit);
	return tree;
}

// Most values repeat another or are 0. Their differences are shorter, and closing zeros go.
static void write_frame(struct page *page, const struct tree_box *box, bool is_diff)
{
	int64_t value = weight_value(box->all.total), thin = weight_value(box->thin.total);
	int64_t numbers[] = {
		(int64_t)box->depth * 2 + box->is_inlined,
		value,
		weight_value(box->self.total),
		box->thin_count,
		thin,
		(int64_t)(box->all.width - (uint64_t)value),
		(int64_t)(box->thin.width - (uint64_t)thin),
		is_diff ? box->all.base : 0,
		is_diff ? box->self.base : 0,
		is_diff ? box->thin.base : 0,
	};
	size_t count = ARRAY_LEN(numbers);
	while (count && numbers[count - 1] == 0)
		count--;
	json_write_open(&page->json, '[');
	page_mention(page, box->node);
	page_write_integers(page, numbers, count);
	json_write_close(&page->json, ']');
}

struct page_tree {
	index_vec zoom;
	struct call_tree_request request; // Without its nodes, which are each page's own.
	size_t candidates;		  // For the pivot.
	tree_box_vec boxes;
};

void page_tree_destroy(struct page_tree *tree)
{
	if (!tree)
		return;
	vec_deinit(&tree->zoom);
	vec_deinit(&tree->boxes);
	free(tree);
}

struct error *page_tree_build(struct page *page, const struct page_tree_request *wanted,
			      struct page_tree **tree_out)
{
	CLEANUP(page_tree_destroyp) struct page_tree *tree = NEW(struct page_tree);
	tree->zoom = resolve_keys(page, wanted->zoom);
	tree->request = (struct call_tree_request){
		.nodes = &page->nodes,
		.measure = page->report->measure,
		.is_inverted = wanted->is_inverted,
		.pivot = NO_INDEX,
		.zoom = tree->zoom.items,
		.zoom_depth = tree->zoom.len,
		.first_child = wanted->first_child,
		.child_limit = wanted->child_limit,
		.min_share = wanted->min_share,
		.may_share_work = true,
	};
	if (span_of(wanted->pivot.pattern).len)
		TRY(choose_pivot(page, wanted->pivot, &tree->request, &tree->candidates));
	tree->boxes = build(&tree->request, wanted->max_frames);
	tree->request.nodes = NULL;
	*tree_out = TAKE(tree);
	return NULL;
}

void page_write_tree(struct page *page, const struct page_tree *tree)
{
	struct json_writer *json = &page->json;
	json_write_open(json, '{');
	json_write_integer(json_write_key(json, "candidates"), (int64_t)tree->candidates);
	json_write_open(json_write_key(json, "path"), '[');
	page_mention(page, tree->request.pivot);
	for (size_t i = 0; i < tree->request.zoom_depth; i++)
		page_mention(page, tree->zoom.items[i]);
	json_write_close(json, ']');

	bool is_diff = page_is_diff(page->report);
	json_write_open(json_write_key(json, "frames"), '[');
	for (uint32_t box = 0; box != NO_INDEX; box = call_tree_next(&tree->boxes, box))
		write_frame(page, &tree->boxes.items[box], is_diff);
	json_write_close(json, ']');
	json_write_close(json, '}');
}

struct error *page_write_thin_matches(struct page *page, const struct page_tree *tree,
				      const char *text)
{
	CLEANUP(search_deinit) struct search search;
	TRY(search_find(&search, &page->nodes, text));
	struct call_tree_request request = tree->request;
	request.nodes = &page->nodes;
	const tree_box_vec *boxes = &tree->boxes;
	AUTO_FREE bool *holds_match = tree_zoom_find_thin_matches(&request, boxes, &search);
	json_write_open(&page->json, '[');
	for (uint32_t box = 0, place = 0; box != NO_INDEX;
	     box = call_tree_next(boxes, box), place++)
		if (holds_match[box])
			json_write_integer(&page->json, place);
	json_write_close(&page->json, ']');
	return NULL;
}
