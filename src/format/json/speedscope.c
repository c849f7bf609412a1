// A file has shared frames and several profiles, mostly one for each thread. A sampled profile
// lists stacks, root first, and their weights. An evented one lists when each frame opens and
// closes.
#include "format/json/speedscope.h"

#include "codec/json.h"
#include "format/frame_tree.h"
#include "format/verbatim.h"
#include "model/labels.h"

static const struct unit {
	const char *name, *sample_type, *sample_unit;
	long double size;
} units[] = {
	{"none", "samples", "count", 1},
	{"bytes", "space", "bytes", 1},
	{"nanoseconds", "time", "nanoseconds", 1},
	{"microseconds", "time", "nanoseconds", 1e3},
	{"milliseconds", "time", "nanoseconds", 1e6},
	{"seconds", "time", "nanoseconds", 1e9},
};

struct speedscope {
	struct builder builder;
	index_vec location_by_frame;
	frame_tree tree;
	struct number_map child_by_location;
	frame_stay_vec stays;
	bool lacks_times; // Some profile is not evented, or not in a unit of time.

	// Of the profile being read.
	uint32_t root;
	size_t sample_type;
	long double unit_size;
};

static void speedscope_deinit(struct speedscope *scope)
{
	builder_deinit(&scope->builder);
	vec_deinit(&scope->location_by_frame);
	vec_deinit(&scope->tree);
	vec_deinit(&scope->stays);
	number_map_deinit(&scope->child_by_location);
}

static bool recognizes_speedscope(struct span input)
{
	return (span_contains(span_head(input, 1024), "\"$schema\"") &&
		span_contains(span_head(input, 1024), "speedscope")) ||
	       (span_contains(input, "\"shared\"") && span_contains(input, "\"frames\"") &&
		span_contains(input, "\"profiles\""));
}

static void read_frames(struct speedscope *scope, const struct json *frames)
{
	for (size_t i = 0; i < json_item_count(frames); i++) {
		const struct json *frame = json_item(frames, i);
		struct span name = json_text(json_member(frame, "name"));
		struct verbatim_frame known = {name.len ? name : SPAN("(anonymous)"),
					       json_text(json_member(frame, "file"))};
		json_to_i64(json_member(frame, "line"), &known.line);
		json_to_i64(json_member(frame, "col"), &known.column);
		vec_push(&scope->location_by_frame, verbatim_location(&scope->builder, known));
	}
}

static struct error *find_location(const struct speedscope *scope, const struct json *frame,
				   uint32_t *location_out)
{
	int64_t index;
	if (!json_to_i64(frame, &index) || (uint64_t)index >= scope->location_by_frame.len)
		return error_new("a frame's index is not among the %zu shared frames",
				 scope->location_by_frame.len);
	*location_out = scope->location_by_frame.items[index];
	return NULL;
}

static uint32_t descend(struct speedscope *scope, uint32_t node, uint32_t location)
{
	uint32_t child = number_map_intern(&scope->child_by_location, number_pair(node, location),
					   (uint32_t)scope->tree.len);
	if (child == scope->tree.len)
		vec_push(&scope->tree, {node, location, scope->tree.items[node].label_set});
	return child;
}

// Whole numbers keep all their 64 bits.
static bool parse_number(const struct json *json, long double *number_out)
{
	int64_t whole;
	double real;
	if (!json_to_double(json, &real))
		return false;
	*number_out = json_to_i64(json, &whole) ? (long double)whole : real;
	return true;
}

static void add_weight(struct speedscope *scope, uint32_t node, long double weight)
{
	scope->tree.items[node].weights[scope->sample_type] += weight * scope->unit_size;
}

static struct error *read_sampled(struct speedscope *scope, const struct json *part)
{
	const struct json *samples = json_member(part, "samples");
	const struct json *weights = json_member(part, "weights");
	if (json_item_count(samples) != json_item_count(weights))
		return error_new("there are %zu samples but %zu weights", json_item_count(samples),
				 json_item_count(weights));
	for (size_t i = 0; i < json_item_count(samples); i++) {
		const struct json *stack = json_item(samples, i);
		long double weight;
		if (json_kind_of(stack) != JSON_KIND_ARRAY ||
		    !parse_number(json_item(weights, i), &weight))
			return error_new("sample %zu is not a list of frames with a weight", i + 1);
		uint32_t node = scope->root, location = 0;
		for (size_t k = 0; k < json_item_count(stack); k++) {
			TRY(find_location(scope, json_item(stack, k), &location));
			node = descend(scope, node, location);
		}
		add_weight(scope, node, weight);
	}
	return NULL;
}

// Where an evented profile has got to.
struct playback {
	uint32_t node;
	long double time;
};

static struct error *advance(struct speedscope *scope, struct playback *now, const struct json *to)
{
	long double time;
	if (!parse_number(to, &time))
		return error_new("its time is not a number");
	if (now->node != scope->root) {
		if (time < now->time)
			return error_new("its time lies before that of the event before it");
		add_weight(scope, now->node, time - now->time);
		if (!scope->lacks_times && time > now->time)
			vec_push(&scope->stays, {(double)(now->time * scope->unit_size),
						 (double)(time * scope->unit_size), now->node});
	}
	now->time = time;
	return NULL;
}

static struct error *play_event(struct speedscope *scope, struct playback *now,
				const struct json *event)
{
	uint32_t location = 0;
	TRY(find_location(scope, json_member(event, "frame"), &location));
	TRY(advance(scope, now, json_member(event, "at")));
	struct span type = json_text(json_member(event, "type"));
	const struct frame_node *node = &scope->tree.items[now->node];
	if (span_is(type, "O"))
		now->node = descend(scope, now->node, location);
	else if (!span_is(type, "C"))
		return error_new("its type is neither O nor C");
	else if (node->location != location)
		return error_new("it closes a frame that is not the innermost open one");
	else
		now->node = node->parent;
	return NULL;
}

static struct error *read_evented(struct speedscope *scope, const struct json *part)
{
	const struct json *events = json_member(part, "events");
	struct playback now = {scope->root};
	for (size_t i = 0; i < json_item_count(events); i++)
		TRY(error_wrap(play_event(scope, &now, json_item(events, i)), "event %zu", i + 1));
	if (now.node == scope->root)
		return NULL;
	return error_wrap(advance(scope, &now, json_member(part, "endValue")),
			  "frames are open at the end");
}

// Profiles whose units cannot be added up get sample types of their own.
static struct error *choose_sample_type(struct speedscope *scope, struct span unit_name)
{
	const struct unit *unit = units;
	while (unit_name.len && !span_is(unit_name, unit->name))
		if (++unit == units + ARRAY_LEN(units))
			return error_new("its unit is not one of speedscope's");
	struct profile *profile = scope->builder.profile;
	struct value_type type = profile_value_type(profile, unit->sample_type, unit->sample_unit);
	size_t index = 0;
	while (index < profile->sample_types.len &&
	       profile->sample_types.items[index].type != type.type)
		index++;
	if (index == profile->sample_types.len)
		vec_push(&profile->sample_types, type);
	scope->sample_type = index;
	scope->unit_size = unit->size;
	scope->lacks_times |= strcmp(unit->sample_type, "time") != 0;
	return NULL;
}

static struct error *read_part(struct speedscope *scope, const struct json *part, bool is_thread)
{
	struct profile *profile = scope->builder.profile;
	TRY(choose_sample_type(scope, json_text(json_member(part, "unit"))));
	struct span name = json_text(json_member(part, "name"));
	uint32_t label_set = 0;
	if (is_thread && name.len) {
		struct label label = {.key = profile_intern(profile, SPAN("thread"))};
		label.text = profile_intern(profile, name);
		label_set = labels_intern(profile, &label, 1);
	}
	scope->root = (uint32_t)scope->tree.len;
	vec_push(&scope->tree, {NO_INDEX, NO_INDEX, label_set});

	struct span type = json_text(json_member(part, "type"));
	scope->lacks_times |= profile->ignores_times || !span_is(type, "evented");
	if (span_is(type, "sampled"))
		return read_sampled(scope, part);
	if (span_is(type, "evented"))
		return read_evented(scope, part);
	return error_new("its type is neither sampled nor evented");
}

static struct error *read_speedscope(struct span input, struct profile *profile, struct diag *diag)
{
	CLEANUP(json_destroyp) struct json *root = NULL;
	TRY(json_parse(input, &root));
	const struct json *parts = json_member(root, "profiles");
	size_t count = json_item_count(parts);
	if (count == 0)
		return error_new("there are no profiles");

	CLEANUP(speedscope_deinit) struct speedscope scope = {{profile}};
	read_frames(&scope, json_member(json_member(root, "shared"), "frames"));
	for (size_t i = 0; i < count; i++)
		TRY(error_wrap(read_part(&scope, json_item(parts, i), count > 1), "profile %zu",
			       i + 1));
	profile->default_sample_type = profile->sample_types.items[0].type;
	if (profile->sample_types.len > 1)
		diag_warn(diag,
			  "the profiles differ in their units; those of %s are shown unless "
			  "-sample_index chooses others",
			  profile_string(profile, profile->default_sample_type));
	TRY(frame_tree_add_samples(&scope.tree, &scope.builder));
	if (!scope.lacks_times)
		frame_tree_add_times(&scope.tree, &scope.stays, 0, profile);
	return NULL;
}

const struct reader speedscope_reader = {
	.name = "speedscope JSON",
	.recognizes = recognizes_speedscope,
	.read = read_speedscope,
};
