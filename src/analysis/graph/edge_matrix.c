#include "analysis/graph/edge_matrix.h"

enum { MAX_SIDE = 1024 };

// A step's code is the place of its vertex among the shown ones, shifted, and these flags. A call's
// key is its cell of the matrix, shifted, and the same flags.
enum {
	IS_WANTED = 1,
	IS_CALLED = 2, // And not inlined.
	IS_GAP = 4,    // Of a code: vertices that were trimmed. Of a key: it passes over those.
	FLAG_BITS = 3,
};

struct counter {
	int64_t sum;
	uint32_t last_sample;
	uint32_t flags; // Of its first call in each sample.
};

struct tally {
	uint32_t *cells; // By caller and callee: a counter's index, or 0.
	VEC(struct counter) counters;
	edge_vec edges; // Edge 0 has counter 1.
};

bool edge_matrix_suits(const struct graph *graph)
{
	size_t side = graph->shown.len;
	return graph->is_kept && !graph->measure.is_mean && side <= MAX_SIDE &&
	       side * side <= graph->profile->frames.len;
}

void edge_matrix_init(struct edge_matrix *matrix, const struct graph *graph,
		      const bool *is_wanted_callee)
{
	*matrix = (struct edge_matrix){graph};
	AUTO_FREE uint16_t *by_vertex = memory_array(graph->vertices.len, sizeof(*by_vertex));
	for (size_t i = 0; i < graph->vertices.len; i++)
		by_vertex[i] = IS_GAP;
	for (size_t place = 0; place < graph->shown.len; place++) {
		uint32_t vertex = graph->shown.items[place];
		by_vertex[vertex] = (uint16_t)(place << FLAG_BITS |
					       (!is_wanted_callee || is_wanted_callee[vertex]));
	}

	const struct step_map *map = &graph->nodes->steps;
	CLEANUP(vec_deinit) index_vec codes = {0};
	vec_reserve(&matrix->codes.words, map->ends.len);
	for (size_t location = 1; location < map->ends.len; location++) {
		codes.len = 0;
		for (size_t i = map->ends.items[location - 1]; i < map->ends.items[location]; i++) {
			path_step step = map->steps.items[i];
			uint32_t code = by_vertex[step_node(step)];
			if (code != IS_GAP)
				vec_push(&codes, code | (step_is_inlined(step) ? 0 : IS_CALLED));
			else if (!codes.len || vec_last(&codes) != IS_GAP)
				vec_push(&codes, code);
		}
		short_map_add(&matrix->codes, codes.items, codes.len);
	}
}

void edge_matrix_deinit(struct edge_matrix *matrix)
{
	short_map_deinit(&matrix->codes);
}

// Turns a path's codes into the keys of its wanted calls. What is trimmed or wanted cannot be
// predicted, so there is no branch on it.
static void list_calls(index_vec *path, uint32_t side)
{
	uint32_t *key = path->items;
	const uint32_t *code = path->items, *end = code + path->len;
	while (code < end && *code == IS_GAP)
		code++;
	uint32_t row = code < end ? (*code++ >> FLAG_BITS) * side << FLAG_BITS : 0;
	for (uint32_t gap = 0; code < end; code++) {
		uint32_t callee = *code;
		*key = row + callee + gap;
		key += callee & IS_WANTED;
		gap = callee & IS_GAP;
		row = (row & -(gap / IS_GAP)) + (callee & -(1U << FLAG_BITS)) * side;
	}
	path->len = (size_t)(key - path->items);
}

static void add_edge(struct tally *tally, const index_vec *shown, size_t cell)
{
	vec_push(&tally->edges, {shown->items[cell / shown->len], shown->items[cell % shown->len]});
	vec_push(&tally->counters, {0});
	tally->cells[cell] = (uint32_t)tally->edges.len;
}

static void count_calls(struct tally *tally, const index_vec *shown, index_vec keys, int64_t value,
			uint32_t stamp)
{
	const uint32_t *cells = tally->cells;
	for (size_t i = 0; i < keys.len; i++) {
		uint32_t key = keys.items[i];
		if (UNLIKELY(!cells[key >> FLAG_BITS]))
			add_edge(tally, shown, key >> FLAG_BITS);
		struct counter *counter = &tally->counters.items[cells[key >> FLAG_BITS]];
		int64_t if_first = -(int64_t)(counter->last_sample != stamp);
		counter->last_sample = stamp;
		counter->sum = wrapping_add(counter->sum, value & if_first);
		counter->flags |= key & (uint32_t)if_first;
	}
}

edge_vec edge_matrix_count(const struct edge_matrix *matrix, size_t first, size_t end)
{
	const struct graph *graph = matrix->graph;
	const struct profile *profile = graph->profile;
	size_t side = graph->shown.len;
	AUTO_FREE uint32_t *cells = NEW_ARRAY(uint32_t, side * side);
	struct tally tally = {cells};
	vec_push(&tally.counters, {0});
	CLEANUP(short_paths_deinit)
	struct short_paths paths = {&matrix->codes, profile, first, end, cpu_level()};
	for (size_t i = first; i < end; i++) {
		index_vec path = short_paths_take(&paths);
		int64_t value = measure_sample(graph->measure, profile, i).sum;
		if (value == 0)
			continue;
		list_calls(&path, (uint32_t)side);
		count_calls(&tally, &graph->shown, path, value, (uint32_t)i + 1);
	}
	vec_for_each (edge, &tally.edges) {
		const struct counter *counter = &tally.counters.items[edge - tally.edges.items + 1];
		edge->weight.sum = counter->sum;
		edge->is_inlined = !(counter->flags & IS_CALLED);
		edge->is_residual = counter->flags & IS_GAP;
	}
	vec_deinit(&tally.counters);
	return tally.edges;
}
