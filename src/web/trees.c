#include "web/trees.h"

#include <inttypes.h>

#include "report/page/parts.h"

enum {
	FINEST_PIXELS = 2500, // A frame is sent if it gets a pixel on a screen this wide.
	MAX_FRAMES = 40000,
};

struct tree_job {
	struct page *page;
	struct page_tree_request wanted;
};

static struct page_tree_request request_of(const struct query *query)
{
	return (struct page_tree_request){
		.is_inverted = query_flag(query, "invert"),
		.pivot = {query_get(query, "p"), query_get(query, "node")},
		.zoom = span_of(query_get(query, "z")),
		.first_child = query_number(query, "first", 0),
		.child_limit = MIN(query_number(query, "count", 0), MAX_FRAMES / 4),
		.min_share = 1.0 / FINEST_PIXELS,
		.max_frames = MAX_FRAMES,
	};
}

static struct error *build(void *context, void **value_out)
{
	struct tree_job *job = context;
	struct page_tree *tree = NULL;
	TRY(page_tree_build(job->page, &job->wanted, &tree));
	*value_out = tree;
	return NULL;
}

struct error *trees_get(const struct visit *visit, struct page *page, struct lease **lease_out)
{
	// The same URL can give a store's profile anew, and so other nodes.
	CLEANUP(buffer_deinit) struct buffer key = {0};
	buffer_printf(&key, "%" PRIu64 " ", visit->at.filtered->serial);
	vec_for_each (parameter, &visit->query->parameters) {
		if (strcmp(parameter->name, "q") == 0 || strcmp(parameter->name, "token") == 0)
			continue;
		latest_add_to_key(&key, parameter->name);
		latest_add_to_key(&key, parameter->value);
	}
	struct tree_job job = {page, request_of(visit->query)};
	return latest_get(&visit->session->trees[job.wanted.is_inverted], buffer_string(&key),
			  build, &job, lease_out);
}
