#include "analysis/graph/edges.h"

#include "analysis/graph/edge_matrix.h"
#include "base/parallel.h"

struct edge_table {
	edge_vec edges; // In order of first use.
	struct number_map map;
};

struct edge_job {
	const struct graph *graph;
	// By vertex. If the first is set, an edge needs such a callee, or else such a caller.
	const bool *is_wanted_callee, *is_wanted_caller;
	struct edge_matrix matrix; // All zeros if it does not suit.
	struct edge_table *tables; // One for each part of the samples.
	size_t parts;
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

static struct edge_table count_plainly(const struct edge_job *job, size_t first, size_t end)
{
	const struct graph *graph = job->graph;
	struct edge_table table = {0};
	CLEANUP(vec_deinit) path_vec path = {0};
	for (size_t i = first; i < end; i++) {
		struct weight weight = measure_sample(graph->measure, graph->profile, i);
		if (weight_is_zero(weight))
			continue;
		node_table_path(graph->nodes, &graph->profile->samples.items[i], &path);
		count_calls(job, &table, &path, weight, (uint32_t)i + 1);
	}
	return table;
}

static void count_part(void *context, size_t part)
{
	const struct edge_job *job = context;
	size_t count = job->graph->profile->samples.len;
	size_t first = parallel_split(count, job->parts, part),
	       end = parallel_split(count, job->parts, part + 1);
	if (job->matrix.graph)
		job->tables[part].edges = edge_matrix_count(&job->matrix, first, end);
	else
		job->tables[part] = count_plainly(job, first, end);
}

static void join_tables(struct edge_job *job, struct graph *graph)
{
	struct edge_table *sum = job->tables;
	for (uint32_t i = (uint32_t)sum->map.count; job->parts > 1 && i < sum->edges.len; i++)
		number_map_intern(
			&sum->map,
			number_pair(sum->edges.items[i].caller, sum->edges.items[i].callee), i);
	for (size_t part = 1; part < job->parts; part++)
		vec_for_each (more, &job->tables[part].edges) {
			struct edge *edge = find_edge(sum, more->caller, more->callee);
			weight_add(&edge->weight, more->weight);
			edge->is_inlined &= more->is_inlined;
			edge->is_residual |= more->is_residual;
		}

	// Calls to self were counted only to save a branch.
	graph->edges.len = 0;
	vec_for_each (edge, &sum->edges)
		if (edge->caller != edge->callee)
			vec_push(&graph->edges, *edge);
}

static void count_edges(struct graph *graph, const bool *is_wanted_callee,
			const bool *is_wanted_caller)
{
	if (graph->is_tree)
		return;
	struct edge_job job = {graph, is_wanted_callee, is_wanted_caller,
			       .parts = graph_thread_count(graph)};
	job.tables = NEW_ARRAY(struct edge_table, job.parts);
	if (!is_wanted_caller && edge_matrix_suits(graph))
		edge_matrix_init(&job.matrix, graph, is_wanted_callee);

	parallel_for(job.parts, job.parts, count_part, &job);
	join_tables(&job, graph);

	for (size_t part = 0; part < job.parts; part++) {
		vec_deinit(&job.tables[part].edges);
		number_map_deinit(&job.tables[part].map);
	}
	free(job.tables);
	edge_matrix_deinit(&job.matrix);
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
