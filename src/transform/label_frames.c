#include "transform/label_frames.h"

#include "model/labels.h"
#include "model/units.h"
#include "transform/near_misses.h"

// The frames for one end of the stacks.
struct stack_end {
	index_vec keys;	  // Innermost first, like a stack.
	uint32_t *frames; // For each label set, one per key; NO_INDEX until needed.
	bool has_matched;
};

struct frame_maker {
	struct profile *view;
	struct span unit;
	uint64_t last_function_id, last_location_id;
	struct number_map locations; // By name and key.
	struct buffer name;
	struct stack_end root, leaf;
};

static void stack_end_init(struct stack_end *end, struct profile *view, struct span keys)
{
	while (keys.len) {
		size_t comma = span_find_last_char(keys, ',');
		struct span key = span_skip(keys, comma == NOT_FOUND ? 0 : comma + 1);
		if (key.len)
			vec_push(&end->keys, profile_intern(view, key));
		keys.len = comma == NOT_FOUND ? 0 : comma;
	}
	end->frames = memory_no_indexes(end->keys.len * view->label_sets.len);
}

static void frame_maker_deinit(struct frame_maker *maker)
{
	number_map_deinit(&maker->locations);
	buffer_deinit(&maker->name);
	vec_deinit(&maker->root.keys);
	vec_deinit(&maker->leaf.keys);
	free(maker->root.frames);
	free(maker->leaf.frames);
}

// Returns whether the key has any value.
static bool join_values(struct frame_maker *maker, struct label_list labels, str_id key)
{
	bool has_unit = false;
	vec_for_each (label, &labels)
		has_unit |= label->key == key && label->unit;

	size_t count = 0;
	maker->name.len = 0;
	vec_for_each (label, &labels) {
		if (label->key != key)
			continue;
		if (count++)
			buffer_add_char(&maker->name, ',');
		struct span from = profile_text(maker->view, label->unit);
		if (label->text)
			buffer_add(&maker->name, profile_text(maker->view, label->text));
		else
			scale_add_label(&maker->name,
					scale_between(from, has_unit ? maker->unit : from),
					label->number);
	}
	return count > 0;
}

static uint32_t intern_frame(struct frame_maker *maker, str_id key)
{
	struct profile *view = maker->view;
	str_id name = profile_intern(view, buffer_span(&maker->name));
	uint32_t next = (uint32_t)view->locations.len;
	uint32_t location = number_map_intern(&maker->locations, number_pair(name, key), next);
	if (location == next) {
		struct function function = {
			.id = ++maker->last_function_id, .name = name, .file = key};
		struct line line = {.function = profile_add_function(view, function)};
		profile_add_location(
			view,
			(struct location){.id = ++maker->last_location_id, .mapping = NO_INDEX},
			&line, 1);
	}
	return location;
}

static const uint32_t *frames_for(struct frame_maker *maker, struct stack_end *end, uint32_t set)
{
	uint32_t *frames = end->frames + set * end->keys.len;
	for (size_t i = 0; i < end->keys.len && frames[i] == NO_INDEX; i++) {
		end->has_matched |=
			join_values(maker, labels_of(maker->view, set), end->keys.items[i]);
		frames[i] = intern_frame(maker, end->keys.items[i]);
	}
	return frames;
}

void label_frames_add(struct profile *view, const char *root_keys, const char *leaf_keys,
		      const char *unit, struct diag *diag)
{
	if (!span_of(root_keys).len && !span_of(leaf_keys).len)
		return;
	CLEANUP(frame_maker_deinit)
	struct frame_maker maker = {.view = view, .unit = span_of(unit)};
	stack_end_init(&maker.root, view, span_of(root_keys));
	stack_end_init(&maker.leaf, view, span_of(leaf_keys));
	vec_for_each (function, &view->functions)
		maker.last_function_id = MAX(maker.last_function_id, function->id);
	vec_for_each (location, &view->locations)
		maker.last_location_id = MAX(maker.last_location_id, location->id);

	index_vec frames = {0};
	vec_own(&view->samples);
	vec_for_each (sample, &view->samples) {
		const uint32_t *roots = frames_for(&maker, &maker.root, sample->label_set);
		const uint32_t *leaves = frames_for(&maker, &maker.leaf, sample->label_set);
		size_t first = frames.len;
		vec_append(&frames, leaves, maker.leaf.keys.len);
		vec_append(&frames, profile_stack(view, sample), sample->depth);
		vec_append(&frames, roots, maker.root.keys.len);
		sample->first_frame = first;
		sample->depth = (uint32_t)(frames.len - first);
	}
	vec_deinit(&view->frames);
	view->frames = frames;

	near_miss_warn(maker.root.has_matched, "tagroot", root_keys, view, diag);
	near_miss_warn(maker.leaf.has_matched, "tagleaf", leaf_keys, view, diag);
}
