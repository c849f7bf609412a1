#include "analysis/stacks/tree_zoom.h"

#include "base/parallel.h"

enum { SAMPLES_PER_PART = 20000, MAX_PARTS = 8 };

// The longest start of the zoom that some sample has, given that none has all of it.
static size_t reachable_depth(struct call_tree_request probe)
{
	probe.min_width = UINT64_MAX;
	probe.child_limit = 0;
	size_t reached = 0, missed = probe.zoom_depth;
	while (reached + 1 < missed) {
		probe.zoom_depth = (reached + missed) / 2;
		CLEANUP(vec_deinit) tree_box_vec root = call_tree_build(&probe);
		*(root.items->all.width ? &reached : &missed) = probe.zoom_depth;
	}
	return reached;
}

tree_box_vec tree_zoom_build(struct call_tree_request *request)
{
	tree_box_vec tree = call_tree_build(request);
	if (request->zoom_depth && tree.items->all.width == 0) {
		request->zoom_depth = reachable_depth(*request);
		vec_deinit(&tree);
		tree = call_tree_build(request);
	}
	return tree;
}

static uint32_t node_at(const path_vec *path, size_t depth, bool is_inverted)
{
	return step_node(path->items[is_inverted ? path->len - 1 - depth : depth]);
}

struct thin_job {
	const struct call_tree_request *request;
	const struct search *search;
	const struct tree_box *boxes;
	struct number_map children;
	size_t parts, box_count;
	bool *holds_match; // By part, then by box.
};

// Most paths go on to the widest child, which needs no look-up.
static inline uint32_t find_child(const struct thin_job *job, uint32_t box, uint32_t node)
{
	uint32_t widest = job->boxes[box].first_child;
	return widest && job->boxes[widest].node == node
		       ? widest
		       : number_map_get(&job->children, number_pair(box, node));
}

// The box among whose thin children the path has a match, or NO_INDEX.
static uint32_t find_thin_match(const struct thin_job *job, const path_vec *path)
{
	const struct call_tree_request *request = job->request;
	bool is_inverted = request->is_inverted;
	size_t depth = 0;
	for (bool is_seeking = request->has_pivot; is_seeking && depth < path->len;)
		is_seeking = node_at(path, depth++, is_inverted) != request->pivot;
	for (size_t i = 0; i < request->zoom_depth; i++)
		if (depth == path->len || node_at(path, depth++, is_inverted) != request->zoom[i])
			return NO_INDEX;
	uint32_t box = 0;
	for (; depth < path->len; depth++) {
		uint32_t child = find_child(job, box, node_at(path, depth, is_inverted));
		if (child == NO_INDEX)
			break;
		box = child;
	}
	for (; depth < path->len; depth++)
		if (job->search->nodes[node_at(path, depth, is_inverted)])
			return box;
	return NO_INDEX;
}

static void search_part(void *context, size_t part)
{
	const struct thin_job *job = context;
	const struct call_tree_request *request = job->request;
	const struct profile *view = request->nodes->profile;
	CLEANUP(vec_deinit) path_vec path = {0};
	size_t end = parallel_split(view->samples.len, job->parts, part + 1);
	for (size_t i = parallel_split(view->samples.len, job->parts, part); i < end; i++) {
		if (!job->search->samples[i] ||
		    weight_is_zero(measure_sample(request->measure, view, i)))
			continue;
		node_table_path(request->nodes, &view->samples.items[i], &path);
		uint32_t box = find_thin_match(job, &path);
		if (box != NO_INDEX)
			job->holds_match[part * job->box_count + box] = true;
	}
}

bool *tree_zoom_find_thin_matches(const struct call_tree_request *request,
				  const tree_box_vec *boxes, const struct search *search)
{
	size_t parts = MIN(request->nodes->profile->samples.len / SAMPLES_PER_PART + 1, MAX_PARTS);
	struct thin_job job = {request,	       search,	   boxes->items,
			       .parts = parts, boxes->len, NEW_ARRAY(bool, parts * boxes->len)};
	for (uint32_t box = 0; (box = call_tree_next(boxes, box)) != NO_INDEX;)
		number_map_intern(&job.children,
				  number_pair(boxes->items[box].parent, boxes->items[box].node),
				  box);
	parallel_for(parts, parallel_cores(), search_part, &job);
	number_map_deinit(&job.children);
	for (size_t i = boxes->len; i < parts * boxes->len; i++)
		job.holds_match[i % boxes->len] |= job.holds_match[i];
	return job.holds_match;
}
