#include "analysis/graph/calls.h"

#include "analysis/graph/edges.h"
#include "analysis/search.h"

struct cropper {
	const struct profile *view;
	bool *has_subject; // By location.
	index_vec frames;
};

// Keeps the frames that hold a subject, and those next to them.
static bool crop_stack(void *context, struct sample *sample, UNUSED size_t index)
{
	struct cropper *cropper = context;
	const uint32_t *stack = profile_stack(cropper->view, sample);
	size_t first = cropper->frames.len;
	for (size_t i = 0, end = 0; i < sample->depth; i++) {
		if (!cropper->has_subject[stack[i]])
			continue;
		size_t start = MAX(i - (i > 0), end);
		end = MIN(i + 2, sample->depth);
		vec_append(&cropper->frames, stack + start, end - start);
	}
	sample->first_frame = first;
	sample->depth = (uint32_t)(cropper->frames.len - first);
	return sample->depth > 0;
}

static void crop_stacks(struct profile *view, const struct node_table *nodes,
			const index_vec *subjects)
{
	AUTO_FREE bool *is_subject = NEW_ARRAY(bool, nodes->nodes.len);
	vec_for_each (node, subjects)
		is_subject[*node] = true;
	AUTO_FREE bool *has_subject = NEW_ARRAY(bool, view->locations.len);
	const struct step_map *map = &nodes->steps;
	for (size_t i = 0; i < view->locations.len; i++)
		for (uint32_t at = map->ends.items[i]; at < map->ends.items[i + 1]; at++)
			has_subject[i] |= is_subject[step_node(map->steps.items[at])];
	struct cropper cropper = {view, has_subject};
	profile_retain_samples(view, crop_stack, &cropper);
	vec_deinit(&view->frames);
	view->frames = cropper.frames;
}

void calls_init(struct calls *calls, struct profile *view, struct node_table *nodes,
		struct measure measure, const index_vec *subjects)
{
	crop_stacks(view, nodes, subjects);
	CLEANUP(search_deinit) struct search search;
	search_take_nodes(&search, nodes, subjects);
	search_keep_sampled(&search, nodes, measure);

	struct graph *graph = &calls->graph;
	graph_init(graph, nodes, measure, false);
	// In a diff, a function's calls can change while its own sums do not.
	graph->shown.len = 0;
	vec_for_each (node, subjects)
		if (search.nodes[*node])
			vec_push(&graph->shown, *node);
	graph_count_edges_of(graph, search.nodes);
	graph_sort_vertices(graph, ORDER_BY_CUM);
	graph_sort_edges(graph);
	adjacency_init(&calls->callers, graph, INCOMING);
	adjacency_init(&calls->callees, graph, OUTGOING);
}

void calls_deinit(struct calls *calls)
{
	adjacency_deinit(&calls->callers);
	adjacency_deinit(&calls->callees);
	graph_deinit(&calls->graph);
}
