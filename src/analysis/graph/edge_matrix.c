#include "analysis/graph/edge_matrix.h"

#include "analysis/graph/add_once.h"

enum { MAX_SIDE = 4096 };

// A step's code is the place of its vertex, shifted, and these flags. A cell of the matrix is the
// number of an edge, shifted, and the flags that its callee has had in a sample's first such call.
enum { IS_CALLED = SHORT_AFTER_GAP << 1, IS_WANTED = IS_CALLED << 1, FLAG_BITS = 3 };
enum { FLAGS = (1 << FLAG_BITS) - 1 };

struct tally {
	uint32_t *cells; // By caller and callee.
	edge_vec edges;
	i64_vec sums; // By edge.

	code_vec path;
	index_vec calls; // Of the sample: a cell's index, shifted, and the callee's flags.
	index_vec used_edges;
	i64_vec room;
};

bool edge_matrix_suits(const struct graph *graph)
{
	// Each thread has a matrix, and together they must not dwarf the frames.
	size_t side = graph->shown.len, matrices = MAX(graph_thread_count(graph), 2);
	return graph->is_kept && !graph->measure.is_mean && side <= MAX_SIDE &&
	       short_map_suits(graph->profile) &&
	       side * side * matrices <= 2 * graph->profile->frames.len;
}

static void place_vertices(struct edge_matrix *matrix, const bool *is_wanted_callee)
{
	vec_for_each (vertex, &matrix->graph->shown)
		if (!is_wanted_callee || is_wanted_callee[*vertex])
			vec_push(&matrix->vertices, *vertex);
	matrix->width = matrix->vertices.len;
	vec_for_each (vertex, &matrix->graph->shown)
		if (is_wanted_callee && !is_wanted_callee[*vertex])
			vec_push(&matrix->vertices, *vertex);
}

void edge_matrix_init(struct edge_matrix *matrix, const struct graph *graph,
		      const bool *is_wanted_callee)
{
	*matrix = (struct edge_matrix){graph};
	place_vertices(matrix, is_wanted_callee);
	size_t steps = step_to((uint32_t)graph->vertices.len, false);
	AUTO_FREE uint16_t *code_of = memory_array(steps, sizeof(*code_of));
	for (size_t i = 0; i < steps; i++)
		code_of[i] = SHORT_LEFT_OUT;
	for (size_t place = 0; place < matrix->vertices.len; place++) {
		size_t code = place << FLAG_BITS | (place < matrix->width ? IS_WANTED : 0);
		code_of[step_to(matrix->vertices.items[place], true)] = (uint16_t)code;
		code_of[step_to(matrix->vertices.items[place], false)] = (uint16_t)code | IS_CALLED;
	}
	short_map_init(&matrix->codes, &graph->nodes->steps, code_of);
}

void edge_matrix_deinit(struct edge_matrix *matrix)
{
	short_map_deinit(&matrix->codes);
	vec_deinit(&matrix->vertices);
}

// What is wanted cannot be predicted, so there is no branch on it.
static void list_calls(struct tally *tally, uint32_t width)
{
	tally->calls.len = 0;
	vec_reserve(&tally->calls, tally->path.len);
	const uint16_t *path = tally->path.items;
	uint32_t *calls = tally->calls.items;
	size_t count = 0;
	for (size_t i = 1, len = tally->path.len; i < len; i++) {
		calls[count] = (path[i - 1] & ~FLAGS) * width + path[i];
		count += (path[i] & IS_WANTED) / IS_WANTED;
	}
	tally->calls.len = count;
}

// Returns whether the matrix already has each call's edge and flags, as it mostly does.
static bool find_edges(struct tally *tally)
{
	tally->used_edges.len = 0;
	vec_reserve(&tally->used_edges, tally->calls.len);
	const uint32_t *calls = tally->calls.items, *cells = tally->cells;
	uint32_t *edges = tally->used_edges.items, unseen = 0;
	size_t count = tally->used_edges.len = tally->calls.len;
	for (size_t i = 0; i < count; i++) {
		uint32_t cell = cells[calls[i] >> FLAG_BITS];
		unseen |= calls[i] & ~cell;
		edges[i] = cell >> FLAG_BITS;
	}
	return !(unseen & FLAGS);
}

static void learn_edges(struct tally *tally, const struct edge_matrix *matrix, uint32_t stamp)
{
	const uint32_t *vertices = matrix->vertices.items;
	for (size_t i = 0; i < tally->calls.len; i++) {
		uint32_t call = tally->calls.items[i], at = call >> FLAG_BITS,
			 *cell = &tally->cells[at];
		if (!*cell) {
			*cell = (uint32_t)tally->edges.len << FLAG_BITS;
			vec_push(&tally->edges,
				 {vertices[at / matrix->width], vertices[at % matrix->width]});
			vec_push(&tally->sums, 0);
		}
		struct edge *edge = &tally->edges.items[*cell >> FLAG_BITS];
		tally->used_edges.items[i] = *cell >> FLAG_BITS;
		if (edge->last_sample == stamp)
			continue;
		*cell |= call & FLAGS;
		edge->last_sample = stamp;
		edge->is_inlined = !(*cell & IS_CALLED);
		edge->is_residual = *cell & SHORT_AFTER_GAP;
	}
}

static void count_sample(struct tally *tally, const struct edge_matrix *matrix, size_t index)
{
	const struct graph *graph = matrix->graph;
	profile_prefetch_beyond(graph->profile, index);
	int64_t value = measure_sample(graph->measure, graph->profile, index).sum;
	if (value == 0)
		return;
	short_map_path(&matrix->codes, graph->profile, index, index + 1, &tally->path);
	list_calls(tally, (uint32_t)matrix->width);
	if (tally->calls.len == 0)
		return;
	if (UNLIKELY(!find_edges(tally)))
		learn_edges(tally, matrix, (uint32_t)index + 1);
	ADD_ONCE(tally->sums.items, &tally->used_edges, value, &tally->room);
}

edge_vec edge_matrix_count(const struct edge_matrix *matrix, struct parallel_queue *samples)
{
	struct tally tally = {NEW_ARRAY(uint32_t, matrix->vertices.len * matrix->width)};
	for (struct parallel_slice slice; parallel_take(samples, &slice);)
		for (size_t i = slice.first; i < slice.end; i++)
			count_sample(&tally, matrix, i);
	for (size_t i = 0; i < tally.edges.len; i++)
		tally.edges.items[i].weight.sum = tally.sums.items[i];
	free(tally.cells);
	vec_deinit(&tally.sums);
	vec_deinit(&tally.path);
	vec_deinit(&tally.calls);
	vec_deinit(&tally.used_edges);
	vec_deinit(&tally.room);
	return tally.edges;
}
