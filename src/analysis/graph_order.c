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
	uint32_t node, name_rank;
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

// What a node's name sorts by, side by side, so that sorting follows no pointers but to the text.
struct named_node {
	uint64_t address;
	struct span name;
	uint32_t node;
};

static int compare_names(const void *left, const void *right, UNUSED void *context)
{
	const struct named_node *a = left, *b = right;
	if (a->address && b->address && a->address != b->address) // Names start with them.
		return COMPARE(a->address, b->address);
	return span_compare(a->name, b->name);
}

// By node: replaces each mark, a value other than 0, by a number that sorts as the name does.
static void rank_names(struct node_table *nodes, uint32_t *ranks)
{
	CLEANUP(vec_deinit) VEC(struct named_node) order = {0};
	for (uint32_t i = 0; i < nodes->nodes.len; i++)
		if (ranks[i])
			vec_push(&order,
				 {nodes->nodes.items[i].address, node_table_name(nodes, i), i});
	vec_sort(&order, compare_names, NULL);
	uint32_t rank = 0;
	vec_for_each (named, &order) {
		rank += named != order.items && compare_names(named - 1, named, NULL) != 0;
		ranks[named->node] = rank;
	}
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

static int compare_vertices(const void *left, const void *right, void *context)
{
	const struct ranked_vertex *a = left, *b = right;
	const struct graph *graph = context;
	const struct node *nodes = graph->nodes->nodes.items;
	if (a->first_key != b->first_key)
		return COMPARE(b->first_key, a->first_key);
	int order = COMPARE(a->name_rank, b->name_rank);
	if (order == 0)
		order = COMPARE(b->second_key, a->second_key);
	if (order == 0)
		order = compare_namesakes(graph, &nodes[a->node], &nodes[b->node]);
	return order ? order : COMPARE(a->place, b->place);
}

void graph_sort_vertices(struct graph *graph, enum vertex_order order)
{
	AUTO_FREE uint32_t *name_ranks = NEW_ARRAY(uint32_t, graph->nodes->nodes.len);
	vec_for_each (vertex, &graph->shown)
		name_ranks[graph->vertices.items[*vertex].node] = 1;
	rank_names(graph->nodes, name_ranks);

	size_t count = graph->shown.len;
	AUTO_FREE struct ranked_vertex *ranked = NEW_ARRAY(struct ranked_vertex, count);
	for (uint32_t i = 0; i < count; i++) {
		const struct vertex *vertex = &graph->vertices.items[graph->shown.items[i]];
		int64_t flat = sort_key(vertex->flat.sum), cum = sort_key(vertex->cum.sum);
		ranked[i] = (struct ranked_vertex){
			.first_key = order == ORDER_BY_FLAT ? flat : cum,
			.second_key = order == ORDER_BY_FLAT ? cum : flat,
			.vertex = graph->shown.items[i],
			.place = i,
			.node = vertex->node,
			.name_rank = name_ranks[vertex->node],
		};
	}
	if (order == ORDER_BY_INTEREST)
		rank_by_interest(graph, ranked);
	qsort_r(ranked, count, sizeof(*ranked), compare_vertices, graph);
	for (size_t i = 0; i < count; i++)
		graph->shown.items[i] = ranked[i].vertex;
}

struct ranked_edge {
	uint64_t size, name_ranks, ends;
	uint32_t edge;
};

static int compare_edges(const void *left, const void *right)
{
	const struct ranked_edge *a = left, *b = right;
	return a->size != b->size		? COMPARE(b->size, a->size)
	       : a->name_ranks != b->name_ranks ? COMPARE(a->name_ranks, b->name_ranks)
						: COMPARE(a->ends, b->ends);
}

void graph_sort_edges(struct graph *graph)
{
	const struct vertex *vertices = graph->vertices.items;
	AUTO_FREE uint32_t *ranks = NEW_ARRAY(uint32_t, graph->nodes->nodes.len);
	vec_for_each (edge, &graph->edges)
		ranks[vertices[edge->caller].node] = ranks[vertices[edge->callee].node] = 1;
	rank_names(graph->nodes, ranks);

	size_t count = graph->edges.len;
	AUTO_FREE struct ranked_edge *ranked = NEW_ARRAY(struct ranked_edge, count);
	for (uint32_t i = 0; i < count; i++) {
		const struct edge *edge = &graph->edges.items[i];
		ranked[i] = (struct ranked_edge){
			.size = magnitude(edge->weight.sum),
			.name_ranks = number_pair(ranks[vertices[edge->caller].node],
						  ranks[vertices[edge->callee].node]),
			.ends = number_pair(edge->caller, edge->callee),
			.edge = i,
		};
	}
	qsort(ranked, count, sizeof(*ranked), compare_edges);

	CLEANUP(vec_deinit) typeof(graph->edges) unsorted = graph->edges;
	graph->edges = (typeof(graph->edges)){0};
	vec_reserve(&graph->edges, count);
	for (size_t i = 0; i < count; i++)
		vec_push(&graph->edges, unsorted.items[ranked[i].edge]);
}
