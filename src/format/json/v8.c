// A profile is a call tree: a list of `nodes` that name their children or their parent, or nested
// objects under `head`. `samples` lists the node that ran at each tick. Times are microseconds.
#include "format/json/v8.h"

#include <inttypes.h>
#include <math.h>

#include "codec/json.h"
#include "format/frame_tree.h"
#include "format/verbatim.h"
#include "object/demangle/js_name.h"

enum { NANOS_PER_MICRO = 1000, SURVEY_BYTES = 4096, MOST_STAYS = 1 << 24 };
enum { WEIGHT_SAMPLES, WEIGHT_TIME };

struct v8 {
	struct builder builder;
	frame_tree tree;
	VEC(const struct json *) nodes; // Beside the tree.
	struct number_map node_by_id;
	frame_stay_vec stays;
	index_vec first_lines; // By node, and one more: where its lines are in the tree.
};

static void v8_deinit(struct v8 *v8)
{
	builder_deinit(&v8->builder);
	vec_deinit(&v8->tree);
	vec_deinit(&v8->nodes);
	vec_deinit(&v8->stays);
	vec_deinit(&v8->first_lines);
	number_map_deinit(&v8->node_by_id);
}

static bool recognizes_v8(struct span input)
{
	// A trace has such nodes too, among its events.
	struct span head = span_head(input, SURVEY_BYTES);
	return !span_contains(head, "\"traceEvents\"") &&
	       span_contains(input, "\"functionName\"") &&
	       (span_contains(input, "\"nodes\"") || span_contains(input, "\"head\""));
}

static double number_in(const struct json *object, const char *key)
{
	double number = 0;
	json_to_double(json_member(object, key), &number);
	return number;
}

// Positions count from 0, except in the first layout, which has no call frames.
static int64_t position_in(const struct json *frame, const char *key, bool counts_from_zero)
{
	int64_t position = -1;
	json_to_i64(json_member(frame, key), &position);
	return position < 0 || position == INT64_MAX ? 0 : position + counts_from_zero;
}

uint32_t v8_location(struct builder *builder, const struct json *node, int64_t line)
{
	const struct json *call_frame = json_member(node, "callFrame");
	const struct json *frame = call_frame ? call_frame : node;
	struct span name = json_text(json_member(frame, "functionName"));
	if (span_is(name, "(root)"))
		return NO_INDEX;
	CLEANUP(buffer_deinit) struct buffer file = {0};
	js_name_add_file(&file, json_text(json_member(frame, "url")));
	struct verbatim_frame known = {js_name_of(name), buffer_span(&file)};
	known.start_line = position_in(frame, "lineNumber", call_frame);
	known.line = line ? line : known.start_line;
	known.column = line ? 0 : position_in(frame, "columnNumber", call_frame);
	return verbatim_location(builder, known);
}

static struct error *add_node(struct v8 *v8, const struct json *node, uint32_t parent)
{
	if (json_kind_of(node) != JSON_KIND_OBJECT)
		return error_new("a node is not an object");
	uint32_t index = (uint32_t)v8->tree.len;
	int64_t id;
	if (json_to_i64(json_member(node, "id"), &id) &&
	    number_map_intern(&v8->node_by_id, (uint64_t)id, index) != index)
		return error_new("two nodes have the id %" PRId64, id);
	vec_push(&v8->tree, {.parent = parent, .location = v8_location(&v8->builder, node, 0)});
	vec_push(&v8->nodes, node);
	return NULL;
}

static struct error *find_node(const struct v8 *v8, const struct json *id, uint32_t *node_out)
{
	int64_t number;
	if (!json_to_i64(id, &number))
		return error_new("a node's id is not a whole number");
	*node_out = number_map_get(&v8->node_by_id, (uint64_t)number);
	return *node_out == NO_INDEX ? error_new("no node has the id %" PRId64, number) : NULL;
}

static struct error *read_nested_nodes(struct v8 *v8, const struct json *head)
{
	TRY(add_node(v8, head, NO_INDEX));
	for (uint32_t parent = 0; parent < v8->nodes.len; parent++) {
		const struct json *children = json_member(v8->nodes.items[parent], "children");
		for (size_t i = 0; i < json_item_count(children); i++)
			TRY(add_node(v8, json_item(children, i), parent));
	}
	return NULL;
}

static struct error *read_listed_nodes(struct v8 *v8, const struct json *nodes)
{
	for (size_t i = 0; i < json_item_count(nodes); i++)
		TRY(add_node(v8, json_item(nodes, i), NO_INDEX));
	for (uint32_t node = 0; node < v8->nodes.len; node++) {
		const struct json *parent = json_member(v8->nodes.items[node], "parent");
		if (json_kind_of(parent) != JSON_KIND_NONE)
			TRY(find_node(v8, parent, &v8->tree.items[node].parent));
		const struct json *children = json_member(v8->nodes.items[node], "children");
		for (size_t i = 0; i < json_item_count(children); i++) {
			uint32_t child = 0;
			TRY(find_node(v8, json_item(children, i), &child));
			v8->tree.items[child].parent = node;
		}
	}
	return NULL;
}

struct tick {
	double time;
	uint32_t node, order;
};

typedef VEC(struct tick) tick_vec;

static int compare_ticks(const void *left, const void *right, UNUSED void *context)
{
	const struct tick *a = left, *b = right;
	return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->order, b->order);
}

// A sample lasts until the next, and the last as long as the others on average.
static struct error *weigh_by_times(struct v8 *v8, const struct json *root,
				    const struct json *times, bool are_deltas)
{
	CLEANUP(vec_deinit) tick_vec ticks = {0};
	const struct json *samples = json_member(root, "samples");
	for (uint32_t i = 0; i < json_item_count(samples); i++) {
		struct tick tick = {.order = i};
		TRY(find_node(v8, json_item(samples, i), &tick.node));
		if (!json_to_double(json_item(times, i), &tick.time))
			return error_new("sample %u has no time", i + 1);
		tick.time += are_deltas && i ? vec_last(&ticks).time : 0;
		vec_push(&ticks, tick);
	}
	vec_sort(&ticks, compare_ticks, NULL); // V8 writes some samples out of order.
	for (size_t i = 0; i < ticks.len; i++) {
		const struct tick *tick = &ticks.items[i];
		double micros = i + 1 < ticks.len ? tick[1].time - tick->time
						  : (tick->time - ticks.items[0].time) / (double)i;
		v8->tree.items[tick->node].weights[WEIGHT_SAMPLES]++;
		v8->tree.items[tick->node].weights[WEIGHT_TIME] += micros * NANOS_PER_MICRO;
		double from = (tick->time - ticks.items[0].time) * NANOS_PER_MICRO;
		if (!v8->builder.profile->ignores_times)
			vec_push(&v8->stays, {from, from + micros * NANOS_PER_MICRO, tick->node});
	}
	return NULL;
}

static struct error *weigh_evenly(struct v8 *v8, const struct json *samples, double nanos)
{
	long double count = 0;
	for (size_t i = 0; i < json_item_count(samples); i++) {
		uint32_t node = 0;
		TRY(find_node(v8, json_item(samples, i), &node));
		v8->tree.items[node].weights[WEIGHT_SAMPLES]++;
	}
	for (size_t i = 0; i < v8->tree.len; i++) {
		long double *hits = &v8->tree.items[i].weights[WEIGHT_SAMPLES];
		if (!json_item_count(samples))
			*hits = number_in(v8->nodes.items[i], "hitCount");
		count += *hits;
	}
	vec_for_each (node, &v8->tree)
		node->weights[WEIGHT_TIME] =
			count > 0 ? node->weights[WEIGHT_SAMPLES] * nanos / count : 0;
	return NULL;
}

static struct error *weigh_time(struct v8 *v8, const struct json *root)
{
	struct profile *profile = v8->builder.profile;
	double nanos = (number_in(root, "endTime") - number_in(root, "startTime")) *
		       (json_member(root, "head") ? 1e9 : NANOS_PER_MICRO);
	if (nanos > 0 && nanos < 0x1p63)
		profile->duration_nanos = (int64_t)nanos;

	const struct json *samples = json_member(root, "samples");
	const struct json *deltas = json_member(root, "timeDeltas");
	const struct json *times = deltas ? deltas : json_member(root, "timestamps");
	bool has_times = json_item_count(times) && json_item_count(samples) > 1;
	profile_add_sample_type(profile, "samples", "count");
	// V8 samples an idle or blocked thread as well, so this is not CPU time.
	if (has_times || profile->duration_nanos)
		profile_add_sample_type(profile, "wall", "nanoseconds");
	return has_times ? weigh_by_times(v8, root, times, deltas)
			 : weigh_evenly(v8, samples, (double)profile->duration_nanos);
}

// `positionTicks` says on which lines a node's own samples fell. Each line becomes a node beside
// it, and takes its share of the weights in whole numbers, so that their sum stays.
static void spread_over_lines(struct v8 *v8, uint32_t index)
{
	const struct json *node = v8->nodes.items[index];
	const struct json *lines = json_member(node, "positionTicks");
	double ticks_left = 0;
	for (size_t i = 0; i < json_item_count(lines); i++)
		ticks_left += MAX(number_in(json_item(lines, i), "ticks"), 0);
	ticks_left = MAX(ticks_left, number_in(node, "hitCount"));
	for (size_t i = 0; i < json_item_count(lines); i++) {
		double ticks = number_in(json_item(lines, i), "ticks");
		if (ticks <= 0 || ticks > ticks_left)
			continue;
		struct frame_node *whole = &v8->tree.items[index];
		int64_t line = position_in(json_item(lines, i), "line", false);
		struct frame_node part = {whole->parent, v8_location(&v8->builder, node, line)};
		for (size_t k = 0; k < FRAME_TREE_WEIGHTS; k++) {
			part.weights[k] = roundl(roundl(whole->weights[k]) * ticks / ticks_left);
			whole->weights[k] = roundl(whole->weights[k]) - part.weights[k];
		}
		ticks_left -= ticks;
		vec_push(&v8->tree, part);
	}
}

// Which tick fell on which line is not known, so each line gets its share of every tick.
static void add_times(const struct v8 *v8)
{
	CLEANUP(vec_deinit) frame_stay_vec parts = {0};
	const struct frame_node *tree = v8->tree.items;
	vec_for_each (stay, &v8->stays) {
		const uint32_t *lines = &v8->first_lines.items[stay->node];
		long double own = tree[stay->node].weights[WEIGHT_TIME], whole = own, done = 0;
		for (uint32_t i = lines[0]; i < lines[1]; i++)
			whole += tree[i].weights[WEIGHT_TIME];
		double from = stay->from;
		for (uint32_t i = lines[0]; whole > 0 && i < lines[1]; i++) {
			done += tree[i].weights[WEIGHT_TIME];
			double until =
				stay->from + (stay->until - stay->from) * (double)(done / whole);
			vec_push(&parts, {from, MIN(until, stay->until), i});
			from = vec_last(&parts).until;
		}
		vec_push(&parts, {from, stay->until, stay->node});
		if (parts.len > MOST_STAYS)
			return;
	}
	if (parts.len)
		frame_tree_add_times(&v8->tree, &parts,
				     vec_last(&parts).until / (double)v8->stays.len,
				     v8->builder.profile);
}

static void weigh_memory(struct v8 *v8)
{
	profile_add_sample_type(v8->builder.profile, "inuse_space", "bytes");
	for (size_t i = 0; i < v8->tree.len; i++)
		v8->tree.items[i].weights[0] = number_in(v8->nodes.items[i], "selfSize");
}

static struct error *read_v8(struct span input, struct profile *profile, UNUSED struct diag *diag)
{
	CLEANUP(json_destroyp) struct json *document = NULL;
	TRY(json_parse(input, &document));
	// The inspector's answer to Profiler.stop has the profile one or two levels down.
	const struct json *root = document;
	if (json_member(root, "result"))
		root = json_member(root, "result");
	if (json_member(root, "profile"))
		root = json_member(root, "profile");

	CLEANUP(v8_deinit) struct v8 v8 = {{profile}};
	const struct json *head = json_member(root, "head");
	TRY(head ? read_nested_nodes(&v8, head)
		 : read_listed_nodes(&v8, json_member(root, "nodes")));
	if (!v8.tree.len)
		return error_new("there are no nodes");
	if (json_member(head, "selfSize"))
		weigh_memory(&v8);
	else
		TRY(weigh_time(&v8, root));
	for (uint32_t i = 0; i < v8.nodes.len; i++) {
		vec_push(&v8.first_lines, (uint32_t)v8.tree.len);
		spread_over_lines(&v8, i);
	}
	vec_push(&v8.first_lines, (uint32_t)v8.tree.len);
	TRY(frame_tree_add_samples(&v8.tree, &v8.builder));
	add_times(&v8);
	return NULL;
}

const struct reader v8_reader = {
	.name = "a V8 profile",
	.recognizes = recognizes_v8,
	.read = read_v8,
};
