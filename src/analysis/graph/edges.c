#include "analysis/graph/edges.h"

#include "analysis/graph/edge_matrix.h"
#include "base/sort.h"

struct edge_table {
	edge_vec edges;
	struct number_map map;
};

struct edge_job {
	const struct graph *graph;
	// By vertex. If the first is set, an edge needs such a callee, or else such a caller.
	const bool *is_wanted_callee, *is_wanted_caller;
	struct edge_matrix matrix; // All zeros if it does not suit.
	struct parallel_queue samples;
	edge_vec *edges; // Of each thread.
};

static inline struct edge *find_edge(struct edge_table *table, uint32_t caller, uint32_t callee)
{
	uint32_t next = (uint32_t)table->edges.len;
	uint32_t index = number_map_intern(&table->map, number_pair(caller, callee), next);
	if (index == next)
		vec_push(&table->edges, {caller, callee, .is_inlined = true});
	return &table->edges.items[index];
}

static inline bool is_wanted(const struct edge_job *job, uint32_t caller, uint32_t callee)
{
	return !job->is_wanted_callee || job->is_wanted_callee[callee] ||
	       (job->is_wanted_caller && job->is_wanted_caller[caller]);
}

// Only the first use of an edge in a sample counts.
static void count_calls(const struct edge_job *job, struct edge_table *table, const path_vec *path,
			struct weight weight, uint32_t stamp)
{
	const bool *is_kept = job->graph->is_kept;
	const path_step *caller = NULL;
	vec_for_each (step, path) {
		uint32_t callee = step_node(*step);
		if (is_kept && !is_kept[callee])
			continue;
		if (caller && is_wanted(job, step_node(*caller), callee)) {
			struct edge *edge = find_edge(table, step_node(*caller), callee);
			bool is_first = edge->last_sample != stamp;
			edge->last_sample = stamp;
			weight_add(&edge->weight, weight_if(is_first, weight));
			edge->is_inlined &= step_is_inlined(*step) | !is_first;
			edge->is_residual |= (caller + 1 != step) & is_first;
		}
		caller = step;
	}
}

static edge_vec count_plainly(struct edge_job *job)
{
	const struct graph *graph = job->graph;
	struct edge_table table = {0};
	CLEANUP(vec_deinit) path_vec path = {0};
	for (struct parallel_slice slice; parallel_take(&job->samples, &slice);) {
		for (size_t i = slice.first; i < slice.end; i++) {
			struct weight weight = measure_sample(graph->measure, graph->profile, i);
			if (weight_is_zero(weight))
				continue;
			node_table_path(graph->nodes, &graph->profile->samples.items[i], &path);
			count_calls(job, &table, &path, weight, (uint32_t)i + 1);
		}
	}
	number_map_deinit(&table.map);
	return table.edges;
}

// Sorted, so that it does not matter which thread took which samples.
static void count_share(void *context, size_t thread)
{
	struct edge_job *job = context;
	edge_vec edges = job->matrix.graph ? edge_matrix_count(&job->matrix, &job->samples)
					   : count_plainly(job);
	vec_sort_by(&edges, NULL, {.number = edge_ends});
	job->edges[thread] = edges;
}

// Both are sorted by their ends, and so is the result.
static void join_edges(edge_vec *sum, edge_vec more)
{
	edge_vec joined = {0};
	vec_reserve(&joined, sum->len + more.len);
	size_t next = 0;
	vec_for_each (edge, &more) {
		while (next < sum->len &&
		       edge_ends(&sum->items[next], NULL) < edge_ends(edge, NULL))
			vec_push(&joined, sum->items[next++]);
		if (next < sum->len &&
		    edge_ends(&sum->items[next], NULL) == edge_ends(edge, NULL)) {
			const struct edge *same = &sum->items[next++];
			weight_add(&edge->weight, same->weight);
			edge->is_inlined &= same->is_inlined;
			edge->is_residual |= same->is_residual;
		}
		if (edge->caller != edge->callee) // These were counted only to save a branch.
			vec_push(&joined, *edge);
	}
	vec_append(&joined, sum->items + next, sum->len - next);
	vec_deinit(sum);
	*sum = joined;
}

static void count_edges(struct graph *graph, const bool *is_wanted_callee,
			const bool *is_wanted_caller)
{
	if (graph->is_tree)
		return;
	size_t threads = graph_thread_count(graph);
	AUTO_FREE edge_vec *edges = NEW_ARRAY(edge_vec, threads);
	struct edge_job job = {graph, is_wanted_callee, is_wanted_caller,
			       .samples = {graph->profile->samples.len, GRAPH_SLICE_SAMPLES},
			       .edges = edges};
	if (!is_wanted_caller && edge_matrix_suits(graph))
		edge_matrix_init(&job.matrix, graph, is_wanted_callee);
	parallel_for(threads, threads, count_share, &job);
	edge_matrix_deinit(&job.matrix);

	graph->edges.len = 0;
	for (size_t i = 0; i < threads; i++) {
		join_edges(&graph->edges, edges[i]);
		vec_deinit(&edges[i]);
	}
}

void graph_count_edges(struct graph *graph)
{
	count_edges(graph, NULL, NULL);
}

void graph_count_edges_of(struct graph *graph, const bool *is_wanted)
{
	count_edges(graph, is_wanted, is_wanted);
}

void graph_count_edges_to_inlined(struct graph *graph)
{
	AUTO_FREE bool *is_inlined = NEW_ARRAY(bool, graph->nodes->nodes.len);
	vec_for_each (step, &graph->nodes->steps.steps)
		is_inlined[step_node(*step)] |= step_is_inlined(*step);
	bool shows_any = false;
	vec_for_each (vertex, &graph->shown)
		shows_any |= is_inlined[graph->vertices.items[*vertex].node];
	if (shows_any)
		count_edges(graph, is_inlined, NULL);
}
