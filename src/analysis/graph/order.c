#include "analysis/graph/order.h"

#include <inttypes.h>
#include <math.h>

#include "base/sort.h"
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

// pprof: in a diff the entropy can be NaN, which becomes INT64_MIN. That has no absolute value,
// and so comes last.
static uint64_t largest_first(int64_t value)
{
	return sort_descending(sort_signed((int64_t)magnitude(value)));
}

// By vertex. The caller frees the result.
static int64_t *score_interest(const struct graph *graph)
{
	CLEANUP(adjacency_deinit) struct adjacency callers;
	CLEANUP(adjacency_deinit) struct adjacency callees;
	adjacency_init(&callers, graph, INCOMING);
	adjacency_init(&callees, graph, OUTGOING);
	int64_t *scores = NEW_ARRAY(int64_t, graph->vertices.len);
	vec_for_each (index, &graph->shown) {
		const struct vertex *vertex = &graph->vertices.items[*index];
		double bits = entropy(graph, adjacency_of(&callers, *index), 0) +
			      entropy(graph, adjacency_of(&callees, *index), vertex->flat.sum);
		scores[*index] = wrapping_add(number_truncate(bits * (double)vertex->cum.sum),
					      vertex->flat.sum);
	}
	return scores;
}

static struct span node_name(const void *node, void *nodes)
{
	return node_table_name(nodes, *(const uint32_t *)node);
}

// By vertex: replaces each mark, a value other than 0, by a number that sorts as the name does.
static void rank_names(const struct graph *graph, uint32_t *ranks)
{
	const struct vertex *vertices = graph->vertices.items;
	AUTO_FREE uint32_t *by_node = NEW_ARRAY(uint32_t, graph->nodes->nodes.len);
	for (size_t i = 0; i < graph->vertices.len; i++)
		by_node[vertices[i].node] |= ranks[i];
	CLEANUP(vec_deinit) index_vec order = {0};
	for (uint32_t i = 0; i < graph->nodes->nodes.len; i++)
		if (by_node[i])
			vec_push(&order, i);
	vec_sort_by(&order, graph->nodes, {.text = node_name});

	uint32_t rank = 0;
	vec_for_each (node, &order) {
		rank += node != order.items && !span_equal(node_name(node - 1, graph->nodes),
							   node_name(node, graph->nodes));
		by_node[*node] = rank;
	}
	for (size_t i = 0; i < graph->vertices.len; i++)
		ranks[i] = by_node[vertices[i].node];
}

struct vertex_sorter {
	const struct graph *graph;
	enum vertex_order order;
	uint32_t *name_ranks; // By vertex.
	int64_t *scores;      // By vertex, for ORDER_BY_INTEREST.
	struct span *details; // By node, made on first use.
	struct arena detail_bytes;
};

static uint64_t first_weight(const void *item, void *context)
{
	const struct vertex_sorter *sorter = context;
	uint32_t index = *(const uint32_t *)item;
	const struct vertex *vertex = &sorter->graph->vertices.items[index];
	return largest_first(sorter->order == ORDER_BY_INTEREST ? sorter->scores[index]
			     : sorter->order == ORDER_BY_FLAT	? vertex->flat.sum
								: vertex->cum.sum);
}

static uint64_t vertex_name(const void *item, void *context)
{
	const struct vertex_sorter *sorter = context;
	return sorter->name_ranks[*(const uint32_t *)item];
}

static uint64_t second_weight(const void *item, void *context)
{
	const struct vertex_sorter *sorter = context;
	const struct vertex *vertex = &sorter->graph->vertices.items[*(const uint32_t *)item];
	return largest_first(sorter->order == ORDER_BY_FLAT ? vertex->cum.sum : vertex->flat.sum);
}

// pprof: of nodes with one name, the start lines decide as text, and then the binaries' paths.
static struct span namesake_detail(const void *item, void *context)
{
	struct vertex_sorter *sorter = context;
	const struct graph *graph = sorter->graph;
	uint32_t vertex = *(const uint32_t *)item;
	struct span *detail = &sorter->details[graph->vertices.items[vertex].node];
	if (!detail->data) {
		const struct node *node = graph_node(graph, vertex);
		AUTO_FREE char *text =
			memory_printf("%" PRId64 " %" PRId64 " %s}", node->start_line, node->column,
				      profile_string(graph->profile, node->object));
		*detail = arena_copy(&sorter->detail_bytes, span_of(text));
	}
	return *detail;
}

void graph_sort_vertices(struct graph *graph, enum vertex_order order)
{
	AUTO_FREE int64_t *scores = order == ORDER_BY_INTEREST ? score_interest(graph) : NULL;
	AUTO_FREE struct span *details = NEW_ARRAY(struct span, graph->nodes->nodes.len);
	AUTO_FREE uint32_t *name_ranks = NEW_ARRAY(uint32_t, graph->vertices.len);
	vec_for_each (vertex, &graph->shown)
		name_ranks[*vertex] = 1;
	rank_names(graph, name_ranks);
	struct vertex_sorter sorter = {graph, order, name_ranks, scores, details};
	vec_sort_by(&graph->shown, &sorter, {.number = first_weight}, {.number = vertex_name},
		    {.number = second_weight}, {.text = namesake_detail});
	arena_deinit(&sorter.detail_bytes);
}

static uint64_t edge_weight(const void *item, UNUSED void *context)
{
	return sort_descending(magnitude(((const struct edge *)item)->weight.sum));
}

static uint64_t edge_names(const void *item, void *context)
{
	const struct edge *edge = item;
	const uint32_t *name_ranks = context;
	return number_pair(name_ranks[edge->caller], name_ranks[edge->callee]);
}

void graph_sort_edges(struct graph *graph)
{
	AUTO_FREE uint32_t *name_ranks = NEW_ARRAY(uint32_t, graph->vertices.len);
	vec_for_each (edge, &graph->edges)
		name_ranks[edge->caller] = name_ranks[edge->callee] = 1;
	rank_names(graph, name_ranks);
	vec_sort_by(&graph->edges, name_ranks, {.number = edge_weight}, {.number = edge_names},
		    {.number = edge_ends});
}
