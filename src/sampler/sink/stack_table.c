#include "sampler/sink/stack_table.h"

#include <fcntl.h>
#include <inttypes.h>

#include "object/loaded_code.h"
#include "target/arch.h"

void stack_table_init_bare(struct stack_table *stack_table, struct profile *profile)
{
	*stack_table =
		(struct stack_table){.builder = {.profile = profile}, .kernel_mapping = NO_INDEX};
}

void stack_table_init(struct stack_table *stack_table, struct profile *profile,
		      enum sampler_mode mode, int64_t period)
{
	stack_table_init_bare(stack_table, profile);
	stack_table->mode = mode;
	const char *type = mode == SAMPLER_CPU ? "cpu" : "wall";
	profile_add_sample_type(profile, "samples", "count");
	profile_add_sample_type(profile, type, "nanoseconds");
	profile->period_type = profile_value_type(profile, type, "nanoseconds");
	profile->period = period;
	profile->lacks_idle_labels = mode == SAMPLER_WALL;
}

void stack_table_deinit(struct stack_table *stack_table)
{
	builder_deinit(&stack_table->builder);
	hash_index_deinit(&stack_table->mapping_index);
	vec_deinit(&stack_table->mapping_files);
	vec_deinit(&stack_table->stack);
	vec_deinit(&stack_table->labels);
}

static uint32_t add_mapping(struct stack_table *stack_table, const struct code_region *region)
{
	struct load_range range = region->range;
	vec_push(&stack_table->mapping_files, region->file);
	return profile_add_mapping(stack_table->builder.profile,
				   (struct mapping){.start = range.start,
						    .limit = range.limit,
						    .offset = range.offset});
}

static struct hash_probe probe_mappings(const struct stack_table *stack_table, uint64_t offset,
					const struct code_file *file)
{
	return hash_index_probe(&stack_table->mapping_index, hash_mix(offset, file->inode));
}

// Processes that have the same part of a file share a mapping, wherever each has put it. So a
// program that runs a thousand times is named once.
static uint32_t intern_mapping(struct stack_table *stack_table, const struct code_region *region)
{
	struct hash_probe probe = probe_mappings(stack_table, region->range.offset, region->file);
	for (uint32_t i; hash_index_next(&stack_table->mapping_index, &probe, &i);) {
		const struct mapping *known = &stack_table->builder.profile->mappings.items[i];
		if (stack_table->mapping_files.items[i] == region->file &&
		    known->limit - known->start == region->range.limit - region->range.start &&
		    known->offset == region->range.offset)
			return i;
	}
	uint32_t index = add_mapping(stack_table, region);
	hash_index_insert(&stack_table->mapping_index, &probe, index);
	return index;
}

void stack_table_add_blank_mapping(struct stack_table *stack_table)
{
	add_mapping(stack_table, &(struct code_region){0});
}

// The first that is asked for counts as the main program.
static uint32_t find_mapping(struct stack_table *stack_table, struct code_region *region)
{
	if (region->mapping == NO_INDEX)
		region->mapping = region->file ? intern_mapping(stack_table, region)
					       : add_mapping(stack_table, region);
	return region->mapping;
}

static str_id intern(struct stack_table *stack_table, const char *text)
{
	return profile_intern(stack_table->builder.profile, span_of(text));
}

static str_id syscall_text(struct stack_table *stack_table, int64_t syscall)
{
	const char *name = syscall == NO_SYSCALL ? "none" : arch_syscall_name(syscall);
	AUTO_FREE char *numbered = name ? NULL : memory_printf("syscall_%" PRId64, syscall);
	return intern(stack_table, name ? name : numbered);
}

static void add_label(struct stack_table *stack_table, const char *key, str_id text, int64_t number)
{
	vec_push(&stack_table->labels,
		 (struct label){intern(stack_table, key), .text = text, .number = number});
}

static void add_thread_labels(struct stack_table *stack_table, const struct sample_labels *of)
{
	add_label(stack_table, "thread", of->thread, 0);
	add_label(stack_table, "process", of->process, 0);
	add_label(stack_table, "command", of->command ? of->command : of->process, 0);
	if (of->unit)
		add_label(stack_table, "unit", of->unit, 0);
	if (of->container)
		add_label(stack_table, "container", of->container, 0);
	if (of->tid)
		add_label(stack_table, "tid", 0, of->tid);
	if (of->pid)
		add_label(stack_table, "pid", 0, of->pid);
	if (stack_table->mode == SAMPLER_WALL)
		add_label(stack_table, "state",
			  intern(stack_table,
				 of->is_blocked || of->is_parked ? "blocked" : "running"),
			  0);
	if (of->is_blocked)
		add_label(stack_table, "syscall", syscall_text(stack_table, of->syscall), 0);
	if (of->goroutine)
		add_label(stack_table, "goroutine", 0, of->goroutine);
	if (of->wait_reason)
		add_label(stack_table, "wait_reason", of->wait_reason, 0);
}

// Of the frames and labels that have been put together.
static struct stack_ref open_stack(struct stack_table *stack_table, unsigned outcome)
{
	uint32_t label_set = labels_intern(stack_table->builder.profile, stack_table->labels.items,
					   stack_table->labels.len);
	uint32_t sample = builder_sample(&stack_table->builder, stack_table->stack.items,
					 stack_table->stack.len, label_set);
	stack_table->stack.len = stack_table->labels.len = 0;
	return (struct stack_ref){sample + 1, (uint8_t)outcome};
}

static struct span mark_of(unsigned outcome)
{
	if (outcome == STACK_EXITING)
		return SPAN("[exiting]");
	if (outcome == STACK_IN_EXEC)
		return SPAN("[exec]");
	return outcome == STACK_MISSED || outcome == STACK_SPARED ? SPAN(UNSAMPLED_FRAME)
								  : SPAN(UNWIND_INCOMPLETE_FRAME);
}

static void add_mark(struct stack_table *stack_table, unsigned outcome)
{
	if (outcome != UNWIND_COMPLETE)
		vec_push(&stack_table->stack,
			 builder_named_frame(&stack_table->builder, mark_of(outcome), SPAN(""), 0));
}

static struct stack_ref mark_and_open(struct stack_table *stack_table, unsigned outcome,
				      const struct sample_labels *labels)
{
	add_mark(stack_table, outcome);
	add_thread_labels(stack_table, labels);
	return open_stack(stack_table, outcome);
}

static uint32_t native_location(struct stack_table *stack_table, struct code_map *map,
				const struct unwind_frame *frame)
{
	struct code_region *region = &map->regions.items[frame->tag];
	struct location location = {.mapping = find_mapping(stack_table, region)};
	location.address = frame->address - region->range.start +
			   stack_table->builder.profile->mappings.items[location.mapping].start;
	return builder_location(&stack_table->builder, location, NULL, 0);
}

static uint32_t find_kernel_mapping(struct stack_table *stack_table)
{
	if (stack_table->kernel_mapping != NO_INDEX)
		return stack_table->kernel_mapping;
	struct code_region upper_half = {{UINT64_C(1) << 63, UINT64_MAX}};
	stack_table->kernel_mapping = add_mapping(stack_table, &upper_half);
	AUTO_FREE char *build_id = NULL;
	error_destroy(loaded_code_kernel_build_id(&build_id));
	struct mapping *mapping = &vec_last(&stack_table->builder.profile->mappings);
	mapping->file = intern(stack_table, KERNEL_MAPPING);
	mapping->build_id = intern(stack_table, build_id);
	return stack_table->kernel_mapping;
}

static void add_kernel_frames(struct stack_table *stack_table, const struct kernel_stack *kernel)
{
	struct builder *builder = &stack_table->builder;
	vec_for_each (address, &kernel->addresses) {
		struct location location = {.mapping = find_kernel_mapping(stack_table),
					    .address = *address};
		vec_push(&stack_table->stack, builder_location(builder, location, NULL, 0));
	}
	for (struct span rest = buffer_span(&kernel->text), name;
	     kernel_stack_next_name(&rest, &name);)
		vec_push(&stack_table->stack, builder_named_frame(builder, name, SPAN(""), 0));
}

// It has no system name, so that no demangler touches it.
static uint32_t script_function(struct builder *builder, const struct script_line *line)
{
	struct function function = {.name = profile_intern(builder->profile, line->function),
				    .file = profile_intern(builder->profile, line->file),
				    .start_line = line->start_line};
	return builder_function(builder, function);
}

static uint32_t script_location(struct builder *builder, struct attached_runtime *attached,
				uint64_t key)
{
	uint32_t known = number_map_get(&attached->locations, key);
	if (known != NO_INDEX)
		return known;
	CLEANUP(vec_deinit) script_line_vec named = {0};
	attached->runtime->name_frame(attached->state, key, &named);
	CLEANUP(vec_deinit) VEC(struct line) lines = {0};
	vec_for_each (line, &named)
		vec_push(&lines, (struct line){script_function(builder, line), line->number});
	uint32_t location = builder_location(builder, (struct location){.mapping = NO_INDEX},
					     lines.items, lines.len);
	return number_map_intern(&attached->locations, key, location);
}

static void add_frames(struct stack_table *stack_table, struct stack_reader *reader,
		       const struct stack *stack)
{
	struct code_map *map = &reader->code;
	if (!stack_table->mapping_files.len && map->program != NO_INDEX)
		find_mapping(stack_table, &map->regions.items[map->program]);
	add_kernel_frames(stack_table, stack->kernel);
	vec_for_each (frame, &stack->frames) {
		if (frame->kind == FRAME_SCRIPT)
			vec_push(&stack_table->stack,
				 script_location(&stack_table->builder,
						 &reader->runtimes[frame->tag], frame->address));
		else if (frame->tag != NO_INDEX) // In the middle of an exec, nothing could name it.
			vec_push(&stack_table->stack, native_location(stack_table, map, frame));
	}
}

struct stack_ref stack_table_open(struct stack_table *stack_table, struct stack_reader *reader,
				  const struct stack *stack, unsigned outcome,
				  const struct sample_labels *labels)
{
	add_frames(stack_table, reader, stack);
	vec_for_each (label, &stack->labels)
		add_label(stack_table, label->key,
			  profile_intern(stack_table->builder.profile, label->text), 0);
	return mark_and_open(stack_table, outcome, labels);
}

void stack_table_locate(struct stack_table *stack_table, struct stack_reader *reader,
			const struct stack *stack, unsigned outcome, index_vec *locations)
{
	if (stack)
		add_frames(stack_table, reader, stack);
	add_mark(stack_table, outcome);
	locations->len = 0;
	vec_append(locations, stack_table->stack.items, stack_table->stack.len);
	stack_table->stack.len = 0;
}

struct stack_ref stack_table_open_marked(struct stack_table *stack_table, unsigned outcome,
					 const struct sample_labels *labels)
{
	return mark_and_open(stack_table, outcome, labels);
}

struct stack_ref stack_table_with_labels(struct stack_table *stack_table, struct stack_ref stack,
					 const struct label *more, size_t count)
{
	const struct profile *profile = stack_table->builder.profile;
	const struct sample *sample = &profile->samples.items[stack.sample_plus_one - 1];
	vec_append(&stack_table->stack, profile_stack(profile, sample), sample->depth);
	struct label_list labels = labels_of(profile, sample->label_set);
	vec_append(&stack_table->labels, labels.items, labels.len);
	for (size_t i = 0; i < count; i++)
		if (!labels_find_text(labels, more[i].key))
			vec_push(&stack_table->labels, more[i]);
	return open_stack(stack_table, stack.outcome);
}

struct stack_ref stack_table_as_running(struct stack_table *stack_table, struct stack_ref stack)
{
	const struct profile *profile = stack_table->builder.profile;
	const struct sample *sample = &profile->samples.items[stack.sample_plus_one - 1];
	vec_append(&stack_table->stack, profile_stack(profile, sample), sample->depth);
	str_id state = intern(stack_table, "state"), syscall = intern(stack_table, "syscall");
	struct label_list labels = labels_of(profile, sample->label_set);
	for (size_t i = 0; i < labels.len; i++)
		if (labels.items[i].key != state && labels.items[i].key != syscall)
			vec_push(&stack_table->labels, labels.items[i]);
	add_label(stack_table, "state", intern(stack_table, "running"), 0);
	return open_stack(stack_table, stack.outcome);
}

bool stack_table_refines(const struct stack_table *stack_table, struct stack_ref stack,
			 struct stack_ref other)
{
	if (stack.outcome != UNWIND_COMPLETE || other.outcome != UNWIND_COMPLETE)
		return stack.outcome == UNWIND_COMPLETE;
	const struct profile *profile = stack_table->builder.profile;
	const struct sample *longer = &profile->samples.items[stack.sample_plus_one - 1];
	const struct sample *shorter = &profile->samples.items[other.sample_plus_one - 1];
	return longer->depth >= shorter->depth &&
	       memcmp(profile_stack(profile, longer) + longer->depth - shorter->depth,
		      profile_stack(profile, shorter), shorter->depth * sizeof(uint32_t)) == 0;
}

void stack_table_renumber_mappings(struct stack_table *stack_table, const uint32_t *indexes)
{
	const struct profile *profile = stack_table->builder.profile;
	CLEANUP(vec_deinit) VEC(struct code_file *) old = {0};
	vec_append(&old, stack_table->mapping_files.items, stack_table->mapping_files.len);
	stack_table->mapping_files.len = profile->mappings.len;
	hash_index_deinit(&stack_table->mapping_index);
	stack_table->mapping_index = (struct hash_index){0};
	for (size_t i = 0; i < old.len; i++) {
		if (indexes[i] == NO_INDEX)
			continue;
		stack_table->mapping_files.items[indexes[i]] = old.items[i];
		if (!old.items[i])
			continue;
		struct hash_probe probe = probe_mappings(
			stack_table, profile->mappings.items[indexes[i]].offset, old.items[i]);
		for (uint32_t other; hash_index_next(&stack_table->mapping_index, &probe, &other);)
			continue;
		hash_index_insert(&stack_table->mapping_index, &probe, indexes[i]);
	}
	if (stack_table->kernel_mapping != NO_INDEX)
		stack_table->kernel_mapping = indexes[stack_table->kernel_mapping];
}

void stack_table_close_map(struct stack_table *stack_table, struct code_map *map)
{
	const struct code_region *generated = &map->regions.items[GENERATED_REGION];
	if (generated->mapping != NO_INDEX)
		stack_table->mapping_files.items[generated->mapping] = generated->file;
}

// The recording may outlive the file's own descriptors, so a path that needs one gets another.
static char *lend_local_path(const struct code_file *file, struct recording *recording)
{
	AUTO_FREE char *path = code_file_local_path(file);
	if (!path || !span_starts_with(span_of(path), "/proc/self/fd/"))
		return TAKE(path);
	struct code_file lent = *file;
	lent.fd = fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
	lent.copy_fd = file->copy_fd < 0 ? -1 : fcntl(file->copy_fd, F_DUPFD_CLOEXEC, 0);
	vec_push(&recording->open_files, lent.fd);
	vec_push(&recording->open_files, lent.copy_fd);
	return code_file_local_path(&lent);
}

static void describe_file(struct profile *profile, struct mapping *mapping,
			  const struct code_file *file, struct recording *recording)
{
	struct span path = span_of(file->path);
	if (file->module)
		mapping->build_id = profile_intern(
			profile, span_of(unwind_module_file(file->module)->build_id));
	// With a build id, another file at the same path cannot be mistaken for it.
	if (mapping->build_id)
		span_strip_suffix(&path, MAPS_DELETED);
	mapping->file = profile_intern(profile, path);
	AUTO_FREE char *local_path = lend_local_path(file, recording);
	mapping->local_path = profile_intern(profile, span_of(local_path));
}

void stack_table_describe_mappings(const struct stack_table *stack_table, struct profile *profile,
				   struct recording *recording)
{
	for (size_t i = 0; i < stack_table->mapping_files.len; i++) {
		struct mapping *mapping = &profile->mappings.items[i];
		if (stack_table->mapping_files.items[i])
			describe_file(profile, mapping, stack_table->mapping_files.items[i],
				      recording);
		else if (i != stack_table->kernel_mapping && mapping->limit)
			mapping->file = profile_intern(profile, SPAN("//anon"));
	}
}
