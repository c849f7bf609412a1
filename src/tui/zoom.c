#include "tui/zoom.h"

#include "analysis/names/short_paths.h"
#include "analysis/node_key.h"
#include "model/labels.h"

enum { MIN_FINENESS = 200, COLUMNS_PER_PAGED_CHILD = 8, ROOT_ID = 2 };

static void zoom_clear(struct zoom *zoom)
{
	vec_deinit(&zoom->path);
	vec_deinit(&zoom->boxes);
	free(TAKE(zoom->ids));
	free(TAKE(zoom->finds));
	free(TAKE(zoom->searched));
}

void zoom_leave_scene(struct zoom *zoom)
{
	zoom_clear(zoom);
	for (size_t i = 0; i < KEPT_TREES; i++)
		vec_deinit(&zoom->kept[i].boxes);
}

void zoom_deinit(struct zoom *zoom)
{
	zoom_leave_scene(zoom);
	vec_deinit(&zoom->keys);
}

// It stops at the first key that is unknown.
static void resolve_keys(struct zoom *zoom)
{
	const struct node_table *nodes = &zoom->scene->nodes;
	CLEANUP(number_map_deinit) struct number_map known = {0};
	for (uint32_t i = 0; zoom->keys.len && i < nodes->nodes.len; i++)
		number_map_intern(&known, node_key(nodes, i), i);
	vec_for_each (key, &zoom->keys) {
		if (number_map_get(&known, *key) == NO_INDEX)
			break;
		vec_push(&zoom->path, number_map_get(&known, *key));
	}
}

static void name_boxes(struct zoom *zoom)
{
	zoom->ids = NEW_ARRAY(uint64_t, zoom->boxes.len);
	zoom->ids[0] = ROOT_ID;
	for (size_t i = 0; i < zoom->path.len; i++)
		zoom->ids[0] = hash_mix(zoom->ids[0], zoom->keys.items[i]);
	for (size_t i = 1; i < zoom->boxes.len; i++) {
		const struct tree_box *box = &zoom->boxes.items[i];
		zoom->ids[i] =
			hash_mix(zoom->ids[box->parent], node_key(&zoom->scene->nodes, box->node));
	}
}

static const struct kept_tree *find_or_build(struct zoom *zoom)
{
	struct call_tree_request request = zoom->request;
	uint64_t hash = hash_mix(
		zoom->path.len ? hash_bytes(zoom->path.items, zoom->path.len * sizeof(uint32_t))
			       : 0,
		request.is_inverted);
	hash = hash_mix(hash_mix(hash, request.first_child),
			number_pair((uint32_t)request.child_limit,
				    (uint32_t)MAX(zoom->columns, MIN_FINENESS)));
	for (size_t i = 0; i < KEPT_TREES; i++)
		if (zoom->kept[i].boxes.len && zoom->kept[i].request == hash)
			return &zoom->kept[i];
	struct kept_tree *kept = &zoom->kept[zoom->kept_count++ % KEPT_TREES];
	vec_deinit(&kept->boxes);
	kept->boxes = tree_zoom_build(&request);
	kept->request = hash;
	kept->zoom_depth = request.zoom_depth;
	return kept;
}

static void build_boxes(struct zoom *zoom)
{
	resolve_keys(zoom);
	zoom->request = (struct call_tree_request){
		.nodes = &zoom->scene->nodes,
		.measure = zoom->scene->report.measure,
		.is_inverted = zoom->is_inverted,
		.zoom = zoom->path.items,
		.zoom_depth = zoom->path.len,
		.first_child = zoom->skipped,
		.child_limit =
			zoom->is_paged ? (size_t)zoom->columns / COLUMNS_PER_PAGED_CHILD + 1 : 0,
		.min_share = 1.0 / MAX(zoom->columns, MIN_FINENESS),
		.may_share_work = true,
	};
	const struct kept_tree *kept = find_or_build(zoom);
	zoom->boxes = (tree_box_vec){kept->boxes.items, kept->boxes.len};
	zoom->path.len = zoom->request.zoom_depth = kept->zoom_depth;
	name_boxes(zoom);
}

static void search_boxes(struct zoom *zoom)
{
	const struct scene *scene = zoom->scene;
	free(zoom->finds);
	free(zoom->searched);
	zoom->finds = NEW_ARRAY(uint8_t, zoom->boxes.len);
	zoom->searched = span_to_string(span_of(scene->searched));
	if (!scene->search.nodes)
		return;
	AUTO_FREE bool *is_thin_match =
		tree_zoom_find_thin_matches(&zoom->request, &zoom->boxes, &scene->search);
	for (size_t i = zoom->boxes.len; i--;) {
		const struct tree_box *box = &zoom->boxes.items[i];
		zoom->finds[i] |= is_thin_match[i] ? FOUND_THIN | FOUND_BELOW : 0;
		if (i && (zoom->finds[i] || scene_matches(scene, box->node)))
			zoom->finds[box->parent] |= FOUND_BELOW;
	}
}

struct error *zoom_build(struct zoom *zoom, struct scene *scene, int columns)
{
	if (labels_have_mark(scene->report.whole, MARK_TABLE))
		return error_new("a pasted table has no stacks; 2 shows its rows");
	if (columns != zoom->columns)
		zoom_clear(zoom);
	zoom->scene = scene;
	zoom->columns = columns;
	if (!zoom->boxes.len)
		build_boxes(zoom);
	if (!zoom->searched || !span_is(span_of(scene->searched), zoom->searched))
		search_boxes(zoom);
	return NULL;
}

uint32_t zoom_find_cursor(const struct zoom *zoom, bool *is_thin_out)
{
	for (uint32_t i = 0; i < zoom->boxes.len; i++) {
		*is_thin_out = zoom->cursor == zoom_thin_id(zoom->ids[i]);
		if (*is_thin_out || zoom->cursor == zoom->ids[i])
			return i;
	}
	return 0;
}

struct span zoom_name(const struct zoom *zoom, uint32_t box)
{
	uint32_t node = zoom->boxes.items[box].node;
	return node == NO_INDEX ? SPAN("all") : node_table_name(&zoom->scene->nodes, node);
}

static void start_over(struct zoom *zoom)
{
	zoom->is_paged = false;
	zoom->skipped = 0;
	zoom_clear(zoom);
}

void zoom_to_box(struct zoom *zoom, uint32_t box)
{
	const struct tree_box *boxes = zoom->boxes.items;
	zoom->cursor = zoom->ids[box];
	zoom->keys.len = zoom->path.len;
	vec_reserve(&zoom->keys, boxes[box].depth);
	zoom->keys.len += boxes[box].depth;
	for (size_t at = zoom->keys.len; box; box = boxes[box].parent)
		zoom->keys.items[--at] = node_key(&zoom->scene->nodes, boxes[box].node);
	start_over(zoom);
}

void zoom_to_thin_children(struct zoom *zoom, uint32_t box, size_t shown_children)
{
	size_t skipped = shown_children + (box ? 0 : zoom->skipped);
	zoom_to_box(zoom, box);
	zoom->is_paged = true;
	zoom->skipped = skipped;
}

void zoom_invert(struct zoom *zoom)
{
	zoom->is_inverted = !zoom->is_inverted;
	zoom->keys.len = zoom->cursor = 0;
	start_over(zoom);
}

bool zoom_out(struct zoom *zoom)
{
	if (!zoom->is_paged && !zoom->path.len)
		return false;
	zoom->cursor = zoom->ids[0];
	zoom->keys.len = zoom->path.len - !zoom->is_paged;
	start_over(zoom);
	return true;
}

bool zoom_reset(struct zoom *zoom)
{
	if (!zoom->is_paged && !zoom->keys.len)
		return false;
	zoom->keys.len = 0;
	start_over(zoom);
	return true;
}

void zoom_draw_path(const struct zoom *zoom, struct area *area)
{
	if (!zoom->path.len && !zoom->skipped)
		return;
	CLEANUP(buffer_deinit) struct buffer text = {0};
	buffer_add_string(&text, "all");
	vec_for_each (node, &zoom->path) {
		buffer_add_string(&text, zoom->is_inverted ? " ‹ " : " › ");
		buffer_add(&text, short_function_without_path(
					  node_table_name(&zoom->scene->nodes, *node)));
	}
	if (zoom->skipped)
		buffer_printf(&text, ", without its %zu widest", zoom->skipped);
	struct pen pen = pen_for_row(*area, 0);
	pen.column++;
	pen_write_tail(&pen, INK_FAINT, buffer_span(&text));
	area->top++;
	area->rows--;
}
