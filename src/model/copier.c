#include "model/copier.h"

#include "model/holder_stacks.h"

str_id copier_string(struct copier *copier, str_id id)
{
	if (copier->strings[id] == NO_INDEX)
		copier->strings[id] =
			profile_intern(copier->to.profile, profile_text(copier->from, id));
	return copier->strings[id];
}

static struct value_type copy_type(struct copier *copier, struct value_type type)
{
	type.type = copier_string(copier, type.type);
	type.unit = copier_string(copier, type.unit);
	return type;
}

static void copy_header(struct copier *copier)
{
	const struct profile *from = copier->from;
	struct profile *to = copier->to.profile;
	vec_for_each (type, &from->sample_types)
		vec_push(&to->sample_types, copy_type(copier, *type));
	vec_for_each (comment, &from->comments)
		vec_push(&to->comments, copier_string(copier, *comment));
	to->period_type = copy_type(copier, from->period_type);
	to->period = from->period;
	to->time_nanos = from->time_nanos;
	to->duration_nanos = from->duration_nanos;
	to->lacks_idle_labels = from->lacks_idle_labels;
	to->axis = from->axis;
}

void copier_init_sparse(struct copier *copier, const struct profile *from, struct profile *to)
{
	*copier = (struct copier){
		.from = from,
		.to.profile = to,
		.strings = memory_no_indexes(strtab_count(from->strings)),
		.mappings = memory_no_indexes(from->mappings.len),
		.functions = memory_no_indexes(from->functions.len),
		.locations = memory_no_indexes(from->locations.len),
		.label_sets = memory_no_indexes(from->label_sets.len),
		.samples = memory_no_indexes(from->samples.len),
	};
	copy_header(copier);
}

uint32_t copier_mapping(struct copier *copier, uint32_t index)
{
	if (copier->mappings[index] != NO_INDEX)
		return copier->mappings[index];
	struct mapping mapping = copier->from->mappings.items[index];
	mapping.id = 0;
	mapping.file = copier_string(copier, mapping.file);
	mapping.build_id = copier_string(copier, mapping.build_id);
	mapping.local_path = copier_string(copier, mapping.local_path);
	mapping.origin = copier_string(copier, mapping.origin);
	return copier->mappings[index] = profile_add_mapping(copier->to.profile, mapping);
}

void copier_init(struct copier *copier, const struct profile *from, struct profile *to)
{
	copier_init_sparse(copier, from, to);
	for (uint32_t i = 0; i < from->mappings.len; i++)
		copier_mapping(copier, i);
}

void copier_deinit(struct copier *copier)
{
	builder_deinit(&copier->to);
	free(copier->strings);
	free(copier->mappings);
	free(copier->functions);
	free(copier->locations);
	free(copier->label_sets);
	free(copier->samples);
	number_map_deinit(&copier->holders_from);
	number_map_deinit(&copier->holders_to);
	vec_deinit(&copier->stack);
	vec_deinit(&copier->labels);
	vec_deinit(&copier->lines);
}

static uint32_t copy_function(struct copier *copier, uint32_t index)
{
	if (copier->functions[index] != NO_INDEX)
		return copier->functions[index];
	struct function function = copier->from->functions.items[index];
	function.name = copier_string(copier, function.name);
	function.system_name = copier_string(copier, function.system_name);
	function.file = copier_string(copier, function.file);
	return copier->functions[index] = builder_function(&copier->to, function);
}

uint32_t copier_location(struct copier *copier, uint32_t index)
{
	if (copier->locations[index] != NO_INDEX)
		return copier->locations[index];
	struct location location = copier->from->locations.items[index];
	if (location.mapping != NO_INDEX)
		location.mapping = copier_mapping(copier, location.mapping);
	copier->lines.len = 0;
	vec_append(&copier->lines, profile_lines(copier->from, &location), location.line_count);
	vec_for_each (line, &copier->lines)
		line->function = copy_function(copier, line->function);
	return copier->locations[index] = builder_location(&copier->to, location,
							   copier->lines.items, copier->lines.len);
}

static void copy_holder_stack(struct copier *copier, struct label_list labels)
{
	const struct holder_stack *stack =
		holder_stacks_of(copier->from, &copier->holders_from, labels);
	if (!stack || holder_stacks_find(copier->to.profile, &copier->holders_to, stack->key))
		return;
	copier->stack.len = 0;
	vec_append(&copier->stack, holder_stacks_frames(copier->from, stack), stack->depth);
	vec_for_each (location, &copier->stack)
		*location = copier_location(copier, *location);
	holder_stacks_add(copier->to.profile, stack->key, copier->stack.items, stack->depth);
}

static uint32_t copy_label_set(struct copier *copier, uint32_t set)
{
	if (copier->label_sets[set] != NO_INDEX)
		return copier->label_sets[set];
	struct label_list labels = labels_of(copier->from, set);
	copy_holder_stack(copier, labels);
	copier->labels.len = 0;
	vec_append(&copier->labels, labels.items, labels.len);
	vec_for_each (label, &copier->labels) {
		label->key = copier_string(copier, label->key);
		label->text = copier_string(copier, label->text);
		label->unit = copier_string(copier, label->unit);
	}
	return copier->label_sets[set] =
		       labels_intern(copier->to.profile, copier->labels.items, copier->labels.len);
}

uint32_t copier_sample(struct copier *copier, uint32_t index)
{
	if (copier->samples[index] != NO_INDEX)
		return copier->samples[index];
	const struct profile *from = copier->from;
	const struct sample *sample = &from->samples.items[index];
	uint32_t label_set = copy_label_set(copier, sample->label_set);
	copier->stack.len = 0;
	vec_append(&copier->stack, profile_stack(from, sample), sample->depth);
	vec_for_each (location, &copier->stack)
		*location = copier_location(copier, *location);
	uint32_t copy = builder_sample(&copier->to, copier->stack.items, sample->depth, label_set);
	for (size_t i = 0; i < from->sample_types.len; i++)
		profile_values(copier->to.profile, copy)[i] += profile_values(from, index)[i];
	return copier->samples[index] = copy;
}

void copier_add_weighty(struct copier *copier)
{
	const struct profile *from = copier->from;
	for (uint32_t sample = 0; sample < from->samples.len; sample++)
		for (size_t i = 0; i < from->sample_types.len; i++)
			if (profile_values(from, sample)[i])
				copier_sample(copier, sample);
	vec_reserve(&copier->to.profile->intervals, from->intervals.len);
	vec_for_each (interval, &from->intervals)
		if (copier->samples[interval->sample] != NO_INDEX)
			vec_push(&copier->to.profile->intervals,
				 {interval->start, interval->duration, interval->weight,
				  copier->samples[interval->sample]});
}
