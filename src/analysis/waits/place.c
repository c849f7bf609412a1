#include "analysis/waits/place.h"

#include "model/holder_stacks.h"

static const struct place nowhere = {NO_INDEX, NO_INDEX};

static bool names_holder(const struct node_table *nodes, path_step step)
{
	str_id name = nodes->nodes.items[step_node(step)].name;
	return span_starts_with(profile_text(nodes->profile, name), HELD_BY_PREFIX);
}

static bool is_script(const struct node_table *nodes, uint32_t node)
{
	return frame_origin_is_script(profile_text(nodes->profile, nodes->nodes.items[node].file));
}

// Only the steps before the next holder count.
static struct place place_on(const struct node_table *nodes, path_step *steps, size_t count)
{
	path_vec path = {steps};
	while (path.len < count && !names_holder(nodes, steps[path.len]))
		path.len++;
	if (!path.len)
		return nowhere;
	path.len = node_table_first_own_frame(nodes, &path);
	struct place place = {step_node(steps[path.len]), NO_INDEX};
	uint32_t caller =
		path.len ? step_node(steps[node_table_first_own_frame(nodes, &path)]) : NO_INDEX;
	// What calls a script's outermost frame is its virtual machine.
	if (caller != NO_INDEX && caller != place.frame &&
	    node_table_origin(nodes, caller) == ORIGIN_PROGRAM &&
	    is_script(nodes, caller) >= is_script(nodes, place.frame))
		place.caller = caller;
	return place;
}

struct place place_of_sample(const struct node_table *nodes, uint32_t sample)
{
	CLEANUP(vec_deinit) path_vec path = {0};
	if (sample != NO_INDEX)
		node_table_path(nodes, &nodes->profile->samples.items[sample], &path);
	return place_on(nodes, path.items, path.len);
}

struct place place_of_holder(const struct node_table *nodes, const struct holder_stack *stack)
{
	CLEANUP(vec_deinit) path_vec path = {0};
	step_map_expand(&nodes->steps, holder_stacks_frames(nodes->profile, stack), stack->depth,
			&path);
	// If a filter has hidden the holders' names, nothing says where the next one's frames
	// begin.
	return path.len && names_holder(nodes, path.items[0])
		       ? place_on(nodes, path.items + 1, path.len - 1)
		       : nowhere;
}
