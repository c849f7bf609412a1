#include "analysis/graph/edge_matrix.h"

enum { MAX_SIDE = 1024, SAMPLES_AHEAD = 6 };

// A hop is a step to a shown vertex: its place among those, shifted, and these flags.
enum { HOP_CALLED = 1, HOP_AFTER_GAP = 2, HOP_SHIFT = 2 };

// A location's word has its hops in the low 48 bits, then HOP_AFTER_GAP if it ends in trimmed
// vertices, and at the top the number of hops. With more than fit, it says where they are instead.
enum { WORD_HOPS = 3, GAP_SHIFT = 48, COUNT_SHIFT = 62 };
#define WORD_IS_LONG (UINT64_C(1) << 61)
#define END_OF_RUN UINT16_MAX

struct counter {
	int64_t sum;
	uint32_t last_sample;
	uint32_t flags; // Of its hops, but only the first in each sample.
};

typedef VEC(uint16_t) hop_vec;

bool edge_matrix_suits(const struct graph *graph)
{
	size_t side = graph->shown.len;
	return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && graph->is_kept &&
	       !graph->measure.is_mean && side <= MAX_SIDE &&
	       side * side <= graph->profile->frames.len;
}

static uint64_t pack_location(struct edge_matrix *matrix, const uint32_t *places, size_t location)
{
	const struct step_map *map = &matrix->graph->nodes->steps;
	size_t start = matrix->long_runs.len;
	uint64_t word = 0, gap = 0;
	for (size_t i = map->ends.items[location]; i < map->ends.items[location + 1]; i++) {
		path_step step = map->steps.items[i];
		uint32_t place = places[step_node(step)];
		if (place != NO_INDEX)
			vec_push(&matrix->long_runs,
				 (uint16_t)(place << HOP_SHIFT | gap | !step_is_inlined(step)));
		gap = place == NO_INDEX ? HOP_AFTER_GAP : 0;
	}
	uint64_t count = matrix->long_runs.len - start;
	if (count > WORD_HOPS) {
		vec_push(&matrix->long_runs, END_OF_RUN);
		return WORD_IS_LONG | gap << GAP_SHIFT | start;
	}
	while (matrix->long_runs.len > start)
		word = word << 16 | matrix->long_runs.items[--matrix->long_runs.len];
	return count << COUNT_SHIFT | gap << GAP_SHIFT | word;
}

void edge_matrix_init(struct edge_matrix *matrix, const struct graph *graph)
{
	AUTO_FREE uint32_t *places = memory_no_indexes(graph->vertices.len);
	for (uint32_t i = 0; i < graph->shown.len; i++)
		places[graph->shown.items[i]] = i;
	size_t count = graph->nodes->steps.ends.len - 1;
	*matrix = (struct edge_matrix){graph, memory_array(count, sizeof(uint64_t))};
	for (size_t i = 0; i < count; i++)
		matrix->locations[i] = pack_location(matrix, places, i);
}

void edge_matrix_deinit(struct edge_matrix *matrix)
{
	free(matrix->locations);
	vec_deinit(&matrix->long_runs);
}

// Root first, with no branch on inlining or trimming, which cannot be predicted.
static void list_hops(const struct edge_matrix *matrix, const uint32_t *stack, size_t depth,
		      hop_vec *hops)
{
	const uint64_t *locations = matrix->locations;
	hops->len = 0;
	vec_reserve(hops, depth * WORD_HOPS + 1);
	uint16_t *end = hops->items;
	for (uint64_t gap = 0; depth--;) {
		uint64_t word = locations[stack[depth]];
		if (UNLIKELY(word & WORD_IS_LONG)) {
			hops->len = (size_t)(end - hops->items);
			for (const uint16_t *hop = matrix->long_runs.items +
						   (word & ((UINT64_C(1) << GAP_SHIFT) - 1));
			     *hop != END_OF_RUN; hop++, gap = 0)
				vec_push(hops, (uint16_t)(*hop | gap));
			vec_reserve(hops, depth * WORD_HOPS + 1);
			end = hops->items + hops->len;
		} else {
			memcpy(end, &(uint64_t){word | gap}, sizeof(word));
			end += word >> COUNT_SHIFT;
		}
		gap = word >> GAP_SHIFT & HOP_AFTER_GAP;
	}
	hops->len = (size_t)(end - hops->items);
}

struct tally {
	size_t side;
	uint32_t *cells; // By caller and callee: a counter's index, or 0.
	VEC(struct counter) counters;
	edge_vec edges; // Edge 0 has counter 1.
};

static void count_hops(const struct graph *graph, struct tally *tally, hop_vec hops, int64_t value,
		       uint32_t stamp)
{
	uint32_t *cells = tally->cells;
	struct counter *counters = tally->counters.items;
	size_t side = tally->side, callee = hops.len ? hops.items[0] >> HOP_SHIFT : 0;
	for (size_t i = 1; i < hops.len; i++) {
		size_t hop = hops.items[i], caller = callee;
		callee = hop >> HOP_SHIFT;
		uint32_t *cell = &cells[caller * side + callee];
		if (UNLIKELY(!*cell)) {
			vec_push(&tally->edges,
				 {graph->shown.items[caller], graph->shown.items[callee]});
			vec_push(&tally->counters, {0});
			counters = tally->counters.items;
			*cell = (uint32_t)tally->edges.len;
		}
		struct counter *counter = &counters[*cell];
		if (UNLIKELY(counter->last_sample == stamp))
			continue;
		counter->last_sample = stamp;
		counter->sum = wrapping_add(counter->sum, value);
		counter->flags |= hop;
	}
}

edge_vec edge_matrix_count(const struct edge_matrix *matrix, size_t first, size_t end)
{
	const struct graph *graph = matrix->graph;
	const struct profile *profile = graph->profile;
	size_t side = graph->shown.len;
	AUTO_FREE uint32_t *cells = NEW_ARRAY(uint32_t, side * side);
	struct tally tally = {side, cells};
	vec_push(&tally.counters, {0});
	CLEANUP(vec_deinit) hop_vec hops = {0};
	for (size_t i = first; i < end; i++) {
		const struct sample *sample = &profile->samples.items[i];
		int64_t value = measure_sample(graph->measure, profile, i).sum;
		if (value == 0)
			continue;
		profile_prefetch_stack(profile, i + SAMPLES_AHEAD);
		list_hops(matrix, profile_stack(profile, sample), sample->depth, &hops);
		count_hops(graph, &tally, hops, value, (uint32_t)i + 1);
	}
	vec_for_each (edge, &tally.edges) {
		const struct counter *counter = &tally.counters.items[edge - tally.edges.items + 1];
		edge->weight.sum = counter->sum;
		edge->is_inlined = !(counter->flags & HOP_CALLED);
		edge->is_residual = counter->flags & HOP_AFTER_GAP;
	}
	vec_deinit(&tally.counters);
	return tally.edges;
}
