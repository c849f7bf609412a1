#include "analysis/graph.h"

#include "model/labels.h"

static void count_graph_sample(struct graph *graph, const path_vec *path, struct weight weight,
			       uint32_t stamp)
{
	struct vertex *vertices = graph->vertices.items;
	for (size_t i = 0; i < path->len; i++) {
		struct vertex *vertex = &vertices[step_node(path->items[i])];
		// Recursion cannot be predicted, so it is masked out in place of a branch.
		int64_t mask = -(int64_t)(vertex->last_sample != stamp);
		vertex->last_sample = stamp;
		weight_add(&vertex->cum, (struct weight){weight.sum & mask, weight.divisor & mask});
	}
}

// Turns the steps to nodes into steps to vertices, adding those that are new.
static void count_tree_sample(struct graph *graph, path_vec *path, struct weight weight)
{
	uint32_t parent = NO_INDEX;
	vec_for_each (step, path) {
		uint32_t next = (uint32_t)graph->vertices.len;
		uint32_t child = number_map_intern(&graph->children,
						   number_pair(parent, step_node(*step)), next);
		if (child == next) {
			vec_push(&graph->vertices, {.node = step_node(*step)});
			vec_push(&graph->parents, parent);
			vec_push(&graph->edges,
				 {.caller = parent, .callee = child, .is_inlined = true});
		}
		weight_add(&graph->vertices.items[child].cum, weight);
		graph->edges.items[child].is_inlined &= step_is_inlined(*step);
		*step = step_to(child, step_is_inlined(*step));
		parent = child;
	}
}

// While a tree is counted, each vertex has an edge of the same index.
static void finish_tree_edges(struct graph *graph)
{
	AUTO_FREE bool *is_root = NEW_ARRAY(bool, graph->edges.len);
	for (size_t i = 0; i < graph->edges.len; i++) {
		graph->edges.items[i].weight = graph->vertices.items[i].cum;
		is_root[i] = graph->edges.items[i].caller == NO_INDEX;
	}
	graph_remove_edges(graph, is_root);
}

void graph_init(struct graph *graph, struct node_table *nodes, struct measure measure, bool is_tree)
{
	const struct profile *profile = nodes->profile;
	*graph = (struct graph){profile, nodes, measure, is_tree};
	vec_reserve(&graph->vertices, nodes->nodes.len);
	for (uint32_t i = 0; !is_tree && i < nodes->nodes.len; i++)
		vec_push(&graph->vertices, {.node = i});

	AUTO_FREE uint8_t *marks = labels_find_marks(profile);
	CLEANUP(vec_deinit) path_vec path = {0};
	for (uint32_t i = 0; i < profile->samples.len; i++) {
		const struct sample *sample = &profile->samples.items[i];
		struct weight weight = measure_sample(measure, profile, i);
		if (weight_is_zero(weight) || sample->depth == 0)
			continue;
		node_table_path(nodes, sample, &path);
		if (is_tree)
			count_tree_sample(graph, &path, weight);
		else
			count_graph_sample(graph, &path, weight, i + 1);
		if (!(marks[sample->label_set] & MARK_CUM_ONLY))
			weight_add(&graph->vertices.items[step_node(vec_last(&path))].flat, weight);
	}
	if (is_tree)
		finish_tree_edges(graph);

	for (uint32_t i = 0; i < graph->vertices.len; i++)
		if (graph->vertices.items[i].flat.sum || graph->vertices.items[i].cum.sum)
			vec_push(&graph->shown, i);
}

void graph_deinit(struct graph *graph)
{
	vec_deinit(&graph->vertices);
	vec_deinit(&graph->shown);
	vec_deinit(&graph->edges);
	free(graph->is_kept);
	number_map_deinit(&graph->children);
	vec_deinit(&graph->parents);
	*graph = (struct graph){0};
}

void graph_path(const struct graph *graph, const struct sample *sample, path_vec *path)
{
	node_table_path(graph->nodes, sample, path);
	uint32_t vertex = NO_INDEX;
	for (size_t i = 0; graph->is_tree && i < path->len; i++) {
		vertex = number_map_get(&graph->children,
					number_pair(vertex, step_node(path->items[i])));
		path->items[i] = step_to(vertex, step_is_inlined(path->items[i]));
	}
}

// Leaves out the gaps without a branch, and says for each step whether one came before it.
static void close_gaps(path_vec *path, bool *follows_gap)
{
	path_step *steps = path->items;
	size_t len = 0;
	bool is_in_gap = false;
	for (size_t i = 0; i < path->len; i++) {
		path_step step = steps[i];
		steps[len] = step;
		follows_gap[len] = is_in_gap;
		is_in_gap = step == STEP_GAP;
		len += !is_in_gap;
	}
	path->len = len;
}

static void count_calls(struct graph *graph, struct number_map *known, const path_vec *path,
			const bool *follows_gap, struct weight weight, uint32_t stamp)
{
	for (size_t i = 1; i < path->len; i++) {
		uint32_t caller = step_node(path->items[i - 1]), callee = step_node(path->items[i]);
		if (caller == callee)
			continue;
		uint32_t next = (uint32_t)graph->edges.len;
		uint32_t index = number_map_intern(known, number_pair(caller, callee), next);
		if (UNLIKELY(index == next))
			vec_push(&graph->edges, {caller, callee, .is_inlined = true});
		struct edge *edge = &graph->edges.items[index];
		if (edge->last_sample == stamp)
			continue;
		edge->last_sample = stamp;
		weight_add(&edge->weight, weight);
		edge->is_inlined &= step_is_inlined(path->items[i]);
		edge->is_residual |= follows_gap[i];
	}
}

void graph_count_edges(struct graph *graph)
{
	if (graph->is_tree)
		return;
	const struct step_map *steps = &graph->nodes->steps;
	CLEANUP(step_map_deinit) struct step_map trimmed = {0};
	if (graph->is_kept) {
		step_map_init_trimmed(&trimmed, steps, graph->is_kept);
		steps = &trimmed;
	}

	const struct profile *profile = graph->profile;
	CLEANUP(number_map_deinit) struct number_map known = {0};
	CLEANUP(vec_deinit) path_vec path = {0};
	CLEANUP(vec_deinit) VEC(bool) follows_gap = {0};
	graph->edges.len = 0;
	for (uint32_t i = 0; i < profile->samples.len; i++) {
		const struct sample *sample = &profile->samples.items[i];
		struct weight weight = measure_sample(graph->measure, profile, i);
		if (weight_is_zero(weight))
			continue;
		step_map_expand(steps, profile_stack(profile, sample), sample->depth, &path);
		vec_reserve(&follows_gap, path.len);
		close_gaps(&path, follows_gap.items);
		count_calls(graph, &known, &path, follows_gap.items, weight, i + 1);
	}
}

void graph_remove_edges(struct graph *graph, const bool *is_removed)
{
	size_t kept = 0;
	for (size_t i = 0; i < graph->edges.len; i++)
		if (!is_removed[i])
			graph->edges.items[kept++] = graph->edges.items[i];
	graph->edges.len = kept;
}

// A tree's edges are in the order of their callees, so a caller's own edge is already mended.
static void bridge_trimmed_vertices(struct graph *graph)
{
	AUTO_FREE uint32_t *edge_to = memory_no_indexes(graph->vertices.len);
	AUTO_FREE bool *is_removed = NEW_ARRAY(bool, graph->edges.len);
	for (uint32_t i = 0; i < graph->edges.len; i++) {
		struct edge *edge = &graph->edges.items[i];
		if (!graph->is_kept[edge->caller] && edge_to[edge->caller] != NO_INDEX) {
			const struct edge *above = &graph->edges.items[edge_to[edge->caller]];
			edge->caller = above->caller;
			edge->is_inlined &= above->is_inlined;
			edge->is_residual = true;
		}
		if (graph->is_kept[edge->caller])
			edge_to[edge->callee] = i;
		is_removed[i] = !graph->is_kept[edge->caller] || !graph->is_kept[edge->callee];
	}
	graph_remove_edges(graph, is_removed);
}

void graph_keep_first(struct graph *graph, size_t count)
{
	// pprof: the vertices that were never shown stay in a tree, but go from a graph.
	if (!graph->is_kept)
		graph->is_kept = memset(NEW_ARRAY(bool, graph->vertices.len), graph->is_tree,
					graph->vertices.len);
	for (size_t i = 0; i < graph->shown.len; i++)
		graph->is_kept[graph->shown.items[i]] = i < count;
	graph->shown.len = count;
	if (graph->is_tree)
		bridge_trimmed_vertices(graph);
	else
		graph->edges.len = 0;
}
