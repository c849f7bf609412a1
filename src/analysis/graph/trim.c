#include "analysis/graph/trim.h"

#include "analysis/graph/edges.h"
#include "codec/number.h"

static void hide_negative(struct graph *graph)
{
	size_t kept = 0;
	vec_for_each (index, &graph->shown) {
		const struct vertex *vertex = &graph->vertices.items[*index];
		bool is_negative = (vertex->flat.sum ? vertex->flat.sum : vertex->cum.sum) < 0;
		if (!is_negative)
			graph->shown.items[kept++] = *index;
	}
	graph->shown.len = kept;
}

static int64_t cutoff_for(const struct graph *graph, double fraction)
{
	int64_t sum = 0;
	vec_for_each (vertex, &graph->shown)
		sum += graph->vertices.items[*vertex].flat.sum;
	return (int64_t)magnitude(number_truncate((double)sum * fraction));
}

static size_t drop_light_vertices(struct graph *graph, int64_t cutoff)
{
	uint32_t *shown = graph->shown.items;
	size_t heavy = 0;
	for (size_t i = 0; i < graph->shown.len; i++) {
		uint32_t vertex = shown[i];
		if ((int64_t)magnitude(graph->vertices.items[vertex].cum.sum) >= cutoff) {
			shown[i] = shown[heavy];
			shown[heavy++] = vertex;
		}
	}
	size_t dropped = graph->shown.len - heavy;
	if (dropped)
		graph_keep_first(graph, heavy);
	return dropped;
}

// pprof: an edge to a vertex that is not shown stays, however light.
static size_t drop_light_edges(struct graph *graph, int64_t cutoff)
{
	AUTO_FREE bool *is_shown = NEW_ARRAY(bool, graph->vertices.len);
	vec_for_each (vertex, &graph->shown)
		is_shown[*vertex] = true;
	size_t count = graph->edges.len;
	AUTO_FREE bool *is_light = NEW_ARRAY(bool, count);
	for (size_t i = 0; i < count; i++) {
		const struct edge *edge = &graph->edges.items[i];
		is_light[i] =
			is_shown[edge->callee] && (int64_t)magnitude(edge->weight.sum) < cutoff;
	}
	graph_remove_edges(graph, is_light);
	return count - graph->edges.len;
}

// How many of the first vertices fill `limit` boxes, with their tags.
static size_t count_fitting(const struct graph *graph, const struct graph_tags *tags, int64_t limit)
{
	size_t count = 0;
	for (int64_t boxes = 0; boxes < limit && count < graph->shown.len; count++) {
		struct tag_list list = graph_tags_of(tags, graph->shown.items[count]);
		int64_t drawn = 0;
		vec_for_each (tag, &list)
			drawn += tag->flat.sum != 0;
		boxes += 1 + MIN(drawn, MAX_DRAWN_TAGS);
	}
	return count;
}

struct detour_search {
	const struct graph *graph;
	struct adjacency callers;
	bool *is_removed;
	uint32_t *reached_for; // By vertex: the last edge whose search came by.
	index_vec pending;
};

static bool has_detour(struct detour_search *search, uint32_t direct)
{
	const struct edge *edges = search->graph->edges.items;
	search->pending.len = 0;
	vec_push(&search->pending, edges[direct].callee);
	search->reached_for[edges[direct].callee] = direct;
	while (search->pending.len) {
		uint32_t vertex = search->pending.items[--search->pending.len];
		struct edge_list incoming = adjacency_of(&search->callers, vertex);
		vec_for_each (edge, &incoming) {
			uint32_t caller = edges[*edge].caller;
			if (*edge == direct || search->is_removed[*edge] ||
			    search->reached_for[caller] == direct)
				continue;
			if (caller == edges[direct].caller)
				return true;
			search->reached_for[caller] = direct;
			vec_push(&search->pending, caller);
		}
	}
	return false;
}

// A residual edge says nothing if another path joins its ends. The lightest go first, and none that
// is heavier than a real call to the same vertex.
static void drop_redundant_edges(struct graph *graph)
{
	struct detour_search search = {
		.graph = graph,
		.is_removed = NEW_ARRAY(bool, graph->edges.len),
		.reached_for = memory_no_indexes(graph->vertices.len),
	};
	adjacency_init(&search.callers, graph, INCOMING);
	for (size_t i = graph->shown.len; i--;) {
		struct edge_list incoming = adjacency_of(&search.callers, graph->shown.items[i]);
		while (incoming.len-- &&
		       graph->edges.items[incoming.items[incoming.len]].is_residual) {
			uint32_t edge = incoming.items[incoming.len];
			search.is_removed[edge] = has_detour(&search, edge);
		}
	}
	graph_remove_edges(graph, search.is_removed);
	adjacency_deinit(&search.callers);
	free(search.is_removed);
	free(search.reached_for);
	vec_deinit(&search.pending);
}

void graph_trim(struct graph *graph, const struct trim_rules *rules, struct trim_result *result)
{
	*result = (struct trim_result){0};
	bool is_drawn = rules->order == ORDER_BY_INTEREST;
	if (rules->drops_negative)
		hide_negative(graph);
	int64_t vertex_cutoff = cutoff_for(graph, rules->node_fraction);
	int64_t edge_cutoff = cutoff_for(graph, rules->edge_fraction);
	result->dropped_vertices = drop_light_vertices(graph, vertex_cutoff);
	result->candidates = graph->shown.len;

	if (is_drawn)
		graph_count_edges(graph);
	graph_sort_vertices(graph, rules->order);
	size_t most = rules->max_vertices > 0 ? (size_t)rules->max_vertices : SIZE_MAX;
	if (is_drawn)
		graph_tags_init(&result->tags, graph, most, rules->tag_scale, vertex_cutoff);

	void (*count_edges)(struct graph *) =
		rules->needs_only_inlining ? graph_count_edges_to_inlined : graph_count_edges;
	bool has_edges = is_drawn;
	if (rules->max_vertices > 0) {
		// pprof: edges that go here are not counted as dropped, unless they are counted
		// anew.
		drop_light_edges(graph, edge_cutoff);
		size_t fitting = count_fitting(graph, &result->tags, rules->max_vertices);
		if (fitting < graph->shown.len) {
			graph_keep_first(graph, fitting);
			count_edges(graph);
			graph_sort_vertices(graph, rules->order);
			has_edges = true;
		}
	}
	if (!has_edges)
		count_edges(graph);
	result->dropped_edges = drop_light_edges(graph, edge_cutoff);
	graph_sort_edges(graph);
	if (is_drawn && !graph->is_tree)
		drop_redundant_edges(graph);
}
