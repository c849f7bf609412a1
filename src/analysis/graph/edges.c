#include "analysis/graph/edges.h"

#include "base/parallel.h"

enum { MAX_MATRIX_SIDE = 1024 };

// The edges of a part of the samples, in order of first use. After trimming there are few vertices,
// so a matrix finds an edge, which is twice as fast as hashing.
struct edge_table {
	VEC(struct edge) edges;
	uint32_t *matrix; // An edge plus one.
	struct number_map map;
	char apart[CACHE_LINE_BYTES]; // From the next thread's.
};

struct edge_job {
	const struct graph *graph;
	const struct step_map *steps;
	const bool *is_wanted; // By vertex. If set, an edge needs one such end.
	uint32_t *ranks;       // By vertex: its row and column. NULL if there is no matrix.
	size_t side;
	struct edge_table *tables;
	size_t parts;
};

static ALWAYS_INLINE struct edge *find_edge(const struct edge_job *job, struct edge_table *table,
					    uint32_t caller, uint32_t callee)
{
	uint32_t next = (uint32_t)table->edges.len, index;
	if (job->ranks) {
		uint32_t *cell =
			&table->matrix[job->ranks[caller] * job->side + job->ranks[callee]];
		if (UNLIKELY(*cell == 0))
			*cell = next + 1;
		index = *cell - 1;
	} else {
		index = number_map_intern(&table->map, number_pair(caller, callee), next);
	}
	if (UNLIKELY(index == next))
		vec_push(&table->edges, {caller, callee, .is_inlined = true});
	return &table->edges.items[index];
}

// Leaves out the gaps without a branch, and says for each step whether one came before it.
static void close_gaps(path_vec *path, bool *follows_gap)
{
	path_step *steps = path->items;
	size_t len = 0;
	bool is_in_gap = false;
	for (size_t i = 0, whole = path->len; i < whole; i++) {
		path_step step = steps[i];
		steps[len] = step;
		follows_gap[len] = is_in_gap;
		is_in_gap = step == STEP_GAP;
		len += !is_in_gap;
	}
	path->len = len;
}

static void count_calls(struct edge_job job, struct edge_table *table, const path_vec *path,
			const bool *follows_gap, struct weight weight, uint32_t stamp)
{
	const path_step *steps = path->items;
	for (size_t i = 1, len = path->len; i < len; i++) {
		if (job.is_wanted && !job.is_wanted[step_node(steps[i - 1])] &&
		    !job.is_wanted[step_node(steps[i])])
			continue;
		struct edge *edge =
			find_edge(&job, table, step_node(steps[i - 1]), step_node(steps[i]));
		bool is_first = edge->last_sample != stamp;
		edge->last_sample = stamp;
		weight_add(&edge->weight, weight_if(is_first, weight));
		edge->is_inlined &= step_is_inlined(steps[i]) | !is_first;
		edge->is_residual |= follows_gap[i] & is_first;
	}
}

static void count_part(void *context, size_t part)
{
	const struct edge_job *job = context;
	const struct profile *profile = job->graph->profile;
	struct edge_table *table = &job->tables[part];
	if (job->ranks)
		table->matrix = NEW_ARRAY(uint32_t, job->side * job->side);

	CLEANUP(vec_deinit) path_vec path = {0};
	CLEANUP(vec_deinit) VEC(bool) follows_gap = {0};
	size_t end = parallel_split(profile->samples.len, job->parts, part + 1);
	for (size_t i = parallel_split(profile->samples.len, job->parts, part); i < end; i++) {
		const struct sample *sample = &profile->samples.items[i];
		struct weight weight = measure_sample(job->graph->measure, profile, i);
		if (weight_is_zero(weight))
			continue;
		step_map_expand(job->steps, profile_stack(profile, sample), sample->depth, &path);
		vec_reserve(&follows_gap, path.len);
		close_gaps(&path, follows_gap.items);
		count_calls(*job, table, &path, follows_gap.items, weight, (uint32_t)i + 1);
	}
}

static void join_tables(struct edge_job *job, struct graph *graph)
{
	for (size_t part = 1; part < job->parts; part++)
		vec_for_each (more, &job->tables[part].edges) {
			struct edge *edge = find_edge(job, job->tables, more->caller, more->callee);
			weight_add(&edge->weight, more->weight);
			edge->is_inlined &= more->is_inlined;
			edge->is_residual |= more->is_residual;
		}

	// Calls to self were counted only to save a branch.
	graph->edges.len = 0;
	vec_for_each (edge, &job->tables->edges)
		if (edge->caller != edge->callee)
			vec_push(&graph->edges, *edge);
}

void graph_count_edges_of(struct graph *graph, const bool *is_wanted)
{
	if (graph->is_tree)
		return;
	struct edge_job job = {graph, &graph->nodes->steps, is_wanted, .side = graph->shown.len};
	CLEANUP(step_map_deinit) struct step_map trimmed = {0};
	if (graph->is_kept) {
		step_map_init_trimmed(&trimmed, job.steps, graph->is_kept);
		job.steps = &trimmed;
	}
	job.parts = graph_thread_count(graph);
	job.tables = NEW_ARRAY(struct edge_table, job.parts);
	// Clearing a matrix must not cost more than it saves.
	if (graph->is_kept && job.side <= MAX_MATRIX_SIDE &&
	    job.side * job.side <= graph->profile->frames.len) {
		job.ranks = NEW_ARRAY(uint32_t, graph->vertices.len);
		for (uint32_t i = 0; i < job.side; i++)
			job.ranks[graph->shown.items[i]] = i;
	}

	parallel_for(job.parts, job.parts, count_part, &job);
	join_tables(&job, graph);

	for (size_t part = 0; part < job.parts; part++) {
		vec_deinit(&job.tables[part].edges);
		free(job.tables[part].matrix);
		number_map_deinit(&job.tables[part].map);
	}
	free(job.tables);
	free(job.ranks);
}

void graph_count_edges(struct graph *graph)
{
	graph_count_edges_of(graph, NULL);
}
