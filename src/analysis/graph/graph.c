#include "analysis/graph/graph.h"

#include "analysis/graph/add_once.h"
#include "analysis/graph/short_map.h"
#include "base/parallel.h"
#include "model/labels.h"

size_t graph_thread_count(const struct graph *graph)
{
	// Each thread has tables of its own, so it should have much more to count than to add up.
	enum { MAX_THREADS = 8, MIN_SAMPLES = 10000, NODES_PER_SAMPLE = 4 };
	size_t least = MAX(MIN_SAMPLES, graph->nodes->nodes.len / NODES_PER_SAMPLE);
	size_t worthwhile = graph->profile->samples.len / least;
	return worthwhile < 2 ? 1 : MIN(worthwhile, MIN(parallel_cores(), MAX_THREADS));
}

// Of one sample type, by node. Plain numbers, so that more of them stay in the cache.
struct node_sums {
	int64_t *flat, *cum;
};

struct sums_job {
	const struct graph *graph;
	const uint8_t *marks;
	size_t column;
	struct parallel_queue samples;
	struct short_map nodes; // Empty if it does not suit.
	struct node_sums *sums; // One for each thread.
};

struct sums_counter {
	struct node_sums sums;
	i64_vec room;
	code_vec codes;
	path_vec path;
};

static void shorten_steps(struct short_map *nodes, const struct graph *graph)
{
	if (graph->vertices.len > SHORT_LEFT_OUT || !short_map_suits(graph->profile))
		return;
	path_step end = step_to((uint32_t)graph->vertices.len, false);
	AUTO_FREE uint16_t *code_of = memory_array(end, sizeof(*code_of));
	for (path_step step = 0; step < end; step++)
		code_of[step] = (uint16_t)step_node(step);
	short_map_init(nodes, &graph->nodes->steps, code_of);
}

// Returns the leaf.
static uint32_t add_cum(const struct sums_job *job, struct sums_counter *counter, size_t sample,
			int64_t value)
{
	const struct profile *profile = job->graph->profile;
	if (job->nodes.words) {
		short_map_path(&job->nodes, profile, sample, sample + 1, &counter->codes);
		ADD_ONCE(counter->sums.cum, &counter->codes, value, &counter->room);
		return vec_last(&counter->codes);
	}
	node_table_path(job->graph->nodes, &profile->samples.items[sample], &counter->path);
	vec_for_each (step, &counter->path)
		*step = step_node(*step);
	ADD_ONCE(counter->sums.cum, &counter->path, value, &counter->room);
	return vec_last(&counter->path);
}

static void count_sums(void *context, size_t thread)
{
	struct sums_job *job = context;
	const struct profile *profile = job->graph->profile;
	size_t count = job->graph->vertices.len;
	job->sums[thread] =
		(struct node_sums){NEW_ARRAY(int64_t, count), NEW_ARRAY(int64_t, count)};
	struct sums_counter counter = {job->sums[thread]};
	for (struct parallel_slice slice; parallel_take(&job->samples, &slice);) {
		for (size_t i = slice.first; i < slice.end; i++) {
			profile_prefetch_beyond(profile, i);
			const struct sample *sample = &profile->samples.items[i];
			int64_t value = profile_values(profile, i)[job->column];
			if (value == 0 || sample->depth == 0)
				continue;
			int64_t *flat = &counter.sums.flat[add_cum(job, &counter, i, value)];
			if (!(job->marks[sample->label_set] & MARK_CUM_ONLY))
				*flat = wrapping_add(*flat, value);
		}
	}
	vec_deinit(&counter.room);
	vec_deinit(&counter.codes);
	vec_deinit(&counter.path);
}

static void count_column(struct graph *graph, bool is_divisor)
{
	size_t threads = graph_thread_count(graph);
	AUTO_FREE uint8_t *marks = labels_find_marks(graph->profile);
	AUTO_FREE struct node_sums *sums = NEW_ARRAY(struct node_sums, threads);
	struct sums_job job = {graph,
			       marks,
			       is_divisor ? 0 : graph->measure.column,
			       {graph->profile->samples.len, GRAPH_SLICE_SAMPLES},
			       .sums = sums};
	shorten_steps(&job.nodes, graph);
	parallel_for(threads, threads, count_sums, &job);
	short_map_deinit(&job.nodes);
	for (const struct node_sums *part = sums; part < sums + threads; part++) {
		vec_for_each (vertex, &graph->vertices) {
			int64_t flat = part->flat[vertex->node], cum = part->cum[vertex->node];
			weight_add(&vertex->flat,
				   is_divisor ? (struct weight){0, flat} : (struct weight){flat});
			weight_add(&vertex->cum,
				   is_divisor ? (struct weight){0, cum} : (struct weight){cum});
		}
		free(part->flat);
		free(part->cum);
	}
}

static void count_graph(struct graph *graph)
{
	vec_reserve(&graph->vertices, graph->nodes->nodes.len);
	for (uint32_t i = 0; i < graph->nodes->nodes.len; i++)
		vec_push(&graph->vertices, {.node = i});
	count_column(graph, false);
	if (graph->measure.is_mean)
		count_column(graph, true);
}

// Most of a tree is the unshared ends of stacks, where each vertex directly follows its parent.
// Such a child is found by its place, so the map holds only one entry for each fork.
static bool is_followed_by(const struct graph *graph, uint32_t parent, uint32_t node)
{
	uint32_t after = parent + 1; // 0 for a root.
	return after < graph->vertices.len && graph->parents.items[after] == parent &&
	       graph->vertices.items[after].node == node;
}

static uint32_t find_child(const struct graph *graph, uint32_t parent, uint32_t node)
{
	return is_followed_by(graph, parent, node)
		       ? parent + 1
		       : number_map_get(&graph->children, number_pair(parent, node));
}

// Returns the number of vertices if the child is new.
static uint32_t intern_child(struct graph *graph, uint32_t parent, uint32_t node)
{
	uint32_t next = (uint32_t)graph->vertices.len;
	return parent + 1 == next || is_followed_by(graph, parent, node)
		       ? parent + 1
		       : number_map_intern(&graph->children, number_pair(parent, node), next);
}

static void count_tree_sample(struct graph *graph, const path_vec *path, struct weight weight)
{
	uint32_t parent = NO_INDEX;
	vec_for_each (step, path) {
		uint32_t child = intern_child(graph, parent, step_node(*step));
		if (child == graph->vertices.len) {
			vec_push(&graph->vertices, {.node = step_node(*step)});
			vec_push(&graph->parents, parent);
			vec_push(&graph->edges,
				 {.caller = parent, .callee = child, .is_inlined = true});
		}
		weight_add(&graph->vertices.items[child].cum, weight);
		graph->edges.items[child].is_inlined &= step_is_inlined(*step);
		parent = child;
	}
	weight_add(&graph->vertices.items[parent].flat, weight);
}

static void count_tree(struct graph *graph)
{
	const struct profile *profile = graph->profile;
	CLEANUP(vec_deinit) path_vec path = {0};
	for (size_t i = 0; i < profile->samples.len; i++) {
		struct weight weight = measure_sample(graph->measure, profile, i);
		node_table_path(graph->nodes, &profile->samples.items[i], &path);
		if (!weight_is_zero(weight) && path.len)
			count_tree_sample(graph, &path, weight);
	}

	// So far each vertex has an edge of the same index.
	AUTO_FREE bool *is_root = NEW_ARRAY(bool, graph->edges.len);
	for (size_t i = 0; i < graph->edges.len; i++) {
		graph->edges.items[i].weight = graph->vertices.items[i].cum;
		is_root[i] = graph->edges.items[i].caller == NO_INDEX;
	}
	graph_remove_edges(graph, is_root);
}

void graph_init(struct graph *graph, struct node_table *nodes, struct measure measure, bool is_tree)
{
	*graph = (struct graph){nodes->profile, nodes, measure, is_tree};
	if (is_tree)
		count_tree(graph);
	else
		count_graph(graph);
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
		vertex = find_child(graph, vertex, step_node(path->items[i]));
		path->items[i] = step_to(vertex, step_is_inlined(path->items[i]));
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
