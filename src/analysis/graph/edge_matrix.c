#include "analysis/graph/edge_matrix.h"

enum { MAX_SIDE = 4096 };

// A step's code is the place of its vertex, shifted, and these flags.
enum { IS_CALLED = SHORT_GAP_FOLLOWS << 1, IS_WANTED = IS_CALLED << 1, FLAG_BITS = 3 };
enum { NOT_SHOWN = UINT16_MAX };

struct call {
	uint16_t caller, callee;
};

typedef VEC(struct call) call_vec;

struct counter {
	int64_t sum;
	uint32_t last_sample;
	uint16_t callers, callees; // The flags of its first call in each sample.
};

struct tally {
	uint32_t *cells; // By caller and callee: a counter's index, or 0.
	VEC(struct counter) counters;
	edge_vec edges; // Edge 0 has counter 1.
};

bool edge_matrix_suits(const struct graph *graph)
{
	// Each thread has a matrix, and together they must not dwarf the frames.
	size_t side = graph->shown.len, matrices = MAX(graph_thread_count(graph), 2);
	return graph->is_kept && !graph->measure.is_mean && side <= MAX_SIDE &&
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
	AUTO_FREE uint16_t *by_vertex = memory_array(graph->vertices.len, sizeof(*by_vertex));
	for (size_t i = 0; i < graph->vertices.len; i++)
		by_vertex[i] = NOT_SHOWN;
	place_vertices(matrix, is_wanted_callee);
	for (size_t place = 0; place < matrix->vertices.len; place++)
		by_vertex[matrix->vertices.items[place]] =
			(uint16_t)(place << FLAG_BITS | (place < matrix->width ? IS_WANTED : 0));

	const struct step_map *map = &graph->nodes->steps;
	CLEANUP(vec_deinit) code_vec codes = {0};
	vec_reserve(&matrix->codes.words, map->ends.len);
	for (size_t location = 1; location < map->ends.len; location++) {
		codes.len = 0;
		bool starts_with_gap = false;
		for (size_t i = map->ends.items[location - 1]; i < map->ends.items[location]; i++) {
			path_step step = map->steps.items[i];
			uint16_t code = by_vertex[step_node(step)];
			if (code != NOT_SHOWN)
				vec_push(&codes, code | (step_is_inlined(step) ? 0 : IS_CALLED));
			else if (codes.len)
				vec_last(&codes) |= SHORT_GAP_FOLLOWS;
			else
				starts_with_gap = true;
		}
		short_map_add(&matrix->codes, codes.items, codes.len, starts_with_gap);
	}
}

void edge_matrix_deinit(struct edge_matrix *matrix)
{
	short_map_deinit(&matrix->codes);
	vec_deinit(&matrix->vertices);
}

// What is wanted cannot be predicted, so there is no branch on it.
static void list_calls(code_vec path, call_vec *calls)
{
	calls->len = 0;
	vec_reserve(calls, path.len);
	struct call *call = calls->items;
#pragma GCC unroll 4
	for (size_t i = 1; i < path.len; i++) {
		memcpy(call, &path.items[i - 1], sizeof(*call));
		call += (path.items[i] & IS_WANTED) / IS_WANTED;
	}
	calls->len = (size_t)(call - calls->items);
}

static void add_edge(struct tally *tally, const struct edge_matrix *matrix, size_t cell)
{
	const uint32_t *vertices = matrix->vertices.items;
	vec_push(&tally->edges, {vertices[cell / matrix->width], vertices[cell % matrix->width]});
	vec_push(&tally->counters, {0});
	tally->cells[cell] = (uint32_t)tally->edges.len;
}

static void count_calls(struct tally *tally, const struct edge_matrix *matrix, call_vec calls,
			int64_t value, uint32_t stamp)
{
	const uint32_t *cells = tally->cells;
	size_t width = matrix->width;
	for (size_t i = 0; i < calls.len; i++) {
		uint32_t caller = calls.items[i].caller, callee = calls.items[i].callee;
		size_t cell = (caller >> FLAG_BITS) * width + (callee >> FLAG_BITS);
		if (UNLIKELY(!cells[cell]))
			add_edge(tally, matrix, cell);
		struct counter *counter = &tally->counters.items[cells[cell]];
		int64_t if_first = -(int64_t)(counter->last_sample != stamp);
		counter->last_sample = stamp;
		counter->sum = wrapping_add(counter->sum, value & if_first);
		counter->callers |= caller & if_first;
		counter->callees |= callee & if_first;
	}
}

edge_vec edge_matrix_count(const struct edge_matrix *matrix, size_t first, size_t end)
{
	const struct graph *graph = matrix->graph;
	const struct profile *profile = graph->profile;
	AUTO_FREE uint32_t *cells = NEW_ARRAY(uint32_t, matrix->vertices.len * matrix->width);
	struct tally tally = {cells};
	vec_push(&tally.counters, {0});
	CLEANUP(vec_deinit) code_vec room = {0};
	CLEANUP(vec_deinit) call_vec calls = {0};
	for (size_t i = first; i < end; i++) {
		int64_t value = measure_sample(graph->measure, profile, i).sum;
		if (value == 0)
			continue;
		list_calls(short_map_path(&matrix->codes, profile, i, &room), &calls);
		count_calls(&tally, matrix, calls, value, (uint32_t)i + 1);
	}
	vec_for_each (edge, &tally.edges) {
		const struct counter *counter = &tally.counters.items[edge - tally.edges.items + 1];
		edge->weight.sum = counter->sum;
		edge->is_inlined = !(counter->callees & IS_CALLED);
		edge->is_residual = counter->callers & SHORT_GAP_FOLLOWS;
	}
	vec_deinit(&tally.counters);
	return tally.edges;
}
