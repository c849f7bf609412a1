#include "analysis/graph_order.h"

#include <inttypes.h>
#include <math.h>

#include "codec/number.h"

static uint32_t end_of(const struct edge *edge, enum direction direction)
{
	return direction == INCOMING ? edge->callee : edge->caller;
}

void adjacency_init(struct adjacency *adjacency, const struct graph *graph,
		    enum direction direction)
{
	uint32_t *ends = NEW_ARRAY(uint32_t, graph->vertices.len);
	*adjacency = (struct adjacency){ends, NEW_ARRAY(uint32_t, graph->edges.len)};
	vec_for_each (edge, &graph->edges)
		ends[end_of(edge, direction)]++;
	// Each count becomes a start, which the filling then moves to the end.
	for (uint32_t vertex = 0, start = 0; vertex < graph->vertices.len; vertex++) {
		uint32_t count = ends[vertex];
		ends[vertex] = start;
		start += count;
	}
	for (uint32_t i = 0; i < graph->edges.len; i++)
		adjacency->edges[ends[end_of(&graph->edges.items[i], direction)]++] = i;
}

void adjacency_deinit(struct adjacency *adjacency)
{
	free(adjacency->ends);
	free(adjacency->edges);
}

// -p log2 p, with the logarithm split as Go splits it, so that ties fall the same way.
static double surprise(int64_t part, int64_t whole)
{
	double share = (double)magnitude(part) / (double)whole;
	int exponent;
	double fraction = frexp(share, &exponent);
	return -share * (fraction == 0.5 ? exponent - 1 : exponent + log(fraction) * M_LOG2E);
}

// How evenly a vertex's weight spreads over its edges and itself. An end of the graph scores 1.
static double entropy(const struct graph *graph, struct edge_list edges, int64_t own)
{
	if (edges.len == 0)
		return 1;
	int64_t whole = own;
	vec_for_each (edge, &edges)
		whole = wrapping_add(whole, MAX(graph->edges.items[*edge].weight.sum, 0));
	if (whole == 0)
		return 0;
	double bits = 0;
	vec_for_each (edge, &edges)
		bits += surprise(graph->edges.items[*edge].weight.sum, whole);
	return own > 0 ? bits + surprise(own, whole) : bits;
}

struct ranked_vertex {
	int64_t first_key, second_key;
	uint32_t vertex, place; // The place is in the order so far.
};

// pprof: in a diff the entropy can be NaN, which becomes INT64_MIN. That has no absolute value,
// and so comes last.
static int64_t sort_key(int64_t value)
{
	return (int64_t)magnitude(value);
}

static void rank_by_interest(const struct graph *graph, struct ranked_vertex *ranked)
{
	CLEANUP(adjacency_deinit) struct adjacency callers;
	CLEANUP(adjacency_deinit) struct adjacency callees;
	adjacency_init(&callers, graph, INCOMING);
	adjacency_init(&callees, graph, OUTGOING);
	for (size_t i = 0; i < graph->shown.len; i++) {
		uint32_t index = ranked[i].vertex;
		const struct vertex *vertex = &graph->vertices.items[index];
		double bits = entropy(graph, adjacency_of(&callers, index), 0) +
			      entropy(graph, adjacency_of(&callees, index), vertex->flat.sum);
		int64_t score = number_truncate(bits * (double)vertex->cum.sum);
		ranked[i].first_key = sort_key(wrapping_add(score, vertex->flat.sum));
	}
}

static int compare_names(const struct graph *graph, uint32_t a, uint32_t b)
{
	uint64_t first = graph_node(graph, a)->address, second = graph_node(graph, b)->address;
	if (first && second && first != second) // Names start with them.
		return COMPARE(first, second);
	return a == b ? 0 : span_compare(graph_name(graph, a), graph_name(graph, b));
}

// pprof: of nodes with one name, the start lines decide as text, and then the binaries' paths.
static int compare_namesakes(const struct graph *graph, const struct node *a, const struct node *b)
{
	if (a == b)
		return 0;
	const struct node *nodes[] = {a, b};
	CLEANUP(buffer_deinit) struct buffer first = {0};
	CLEANUP(buffer_deinit) struct buffer second = {0};
	for (size_t i = 0; i < ARRAY_LEN(nodes); i++)
		buffer_printf(i ? &second : &first, "%" PRId64 " %" PRId64 " %s}",
			      nodes[i]->start_line, nodes[i]->column,
			      profile_string(graph->profile, nodes[i]->object));
	return span_compare(buffer_span(&first), buffer_span(&second));
}

static int compare_vertices(const void *left, const void *right, void *graph)
{
	const struct ranked_vertex *a = left, *b = right;
	if (a->first_key != b->first_key)
		return COMPARE(b->first_key, a->first_key);
	int order = compare_names(graph, a->vertex, b->vertex);
	if (order == 0)
		order = COMPARE(b->second_key, a->second_key);
	if (order == 0)
		order = compare_namesakes(graph, graph_node(graph, a->vertex),
					  graph_node(graph, b->vertex));
	return order ? order : COMPARE(a->place, b->place);
}

void graph_sort_vertices(struct graph *graph, enum vertex_order order)
{
	size_t count = graph->shown.len;
	AUTO_FREE struct ranked_vertex *ranked = NEW_ARRAY(struct ranked_vertex, count);
	for (uint32_t i = 0; i < count; i++) {
		uint32_t vertex = graph->shown.items[i];
		int64_t flat = sort_key(graph->vertices.items[vertex].flat.sum);
		int64_t cum = sort_key(graph->vertices.items[vertex].cum.sum);
		ranked[i] = order == ORDER_BY_FLAT ? (struct ranked_vertex){flat, cum, vertex, i}
						   : (struct ranked_vertex){cum, flat, vertex, i};
	}
	if (order == ORDER_BY_INTEREST)
		rank_by_interest(graph, ranked);
	qsort_r(ranked, count, sizeof(*ranked), compare_vertices, graph);
	for (size_t i = 0; i < count; i++)
		graph->shown.items[i] = ranked[i].vertex;
}

static int compare_by_name(const void *left, const void *right, void *graph)
{
	return compare_names(graph, *(const uint32_t *)left, *(const uint32_t *)right);
}

// For each vertex that has an edge, a number that sorts as its name does. The caller frees it.
static uint32_t *rank_names(struct graph *graph)
{
	uint32_t *ranks = NEW_ARRAY(uint32_t, graph->vertices.len);
	vec_for_each (edge, &graph->edges)
		ranks[edge->caller] = ranks[edge->callee] = 1;
	CLEANUP(vec_deinit) index_vec order = {0};
	for (uint32_t vertex = 0; vertex < graph->vertices.len; vertex++)
		if (ranks[vertex])
			vec_push(&order, vertex);
	vec_sort(&order, compare_by_name, graph);
	for (size_t i = 1; i < order.len; i++) {
		uint32_t vertex = order.items[i], before = order.items[i - 1];
		ranks[vertex] = ranks[before] + (compare_names(graph, before, vertex) != 0);
	}
	return ranks;
}

static int compare_edges(const void *left, const void *right, void *context)
{
	const struct edge *a = left, *b = right;
	const uint32_t *ranks = context;
	int order = COMPARE(magnitude(b->weight.sum), magnitude(a->weight.sum));
	if (order == 0)
		order = COMPARE(ranks[a->caller], ranks[b->caller]);
	if (order == 0)
		order = COMPARE(ranks[a->callee], ranks[b->callee]);
	return order ? order
		     : COMPARE(number_pair(a->caller, a->callee),
			       number_pair(b->caller, b->callee));
}

void graph_sort_edges(struct graph *graph)
{
	AUTO_FREE uint32_t *ranks = rank_names(graph);
	vec_sort(&graph->edges, compare_edges, ranks);
}
