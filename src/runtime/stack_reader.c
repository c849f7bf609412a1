#include "runtime/stack_reader.h"

void stack_reader_init(struct stack_reader *reader, struct target target, struct code_files *files,
		       string_vec *refusals)
{
	*reader = (struct stack_reader){.refusals = refusals};
	files->open_module = runtime_table_open_module;
	code_map_init(&reader->code, target, files);
}

static void detach(struct attached_runtime *attached)
{
	if (attached->runtime)
		attached->runtime->detach(attached->state);
	number_map_deinit(&attached->locations);
	*attached = (struct attached_runtime){0};
}

void stack_reader_deinit(struct stack_reader *reader)
{
	for (size_t row = 0; row < RUNTIME_MAX_ROWS; row++)
		detach(&reader->runtimes[row]);
	code_map_deinit(&reader->code);
}

void stack_reader_forget_runtime(struct stack_reader *reader, uint32_t row)
{
	detach(&reader->runtimes[row]);
	reader->code_version = 0;
}

void stack_reader_mark_files(struct stack_reader *reader, int64_t now)
{
	vec_for_each (region, &reader->code.regions)
		if (region->file)
			region->file->used_at = now;
	// A runtime stays attached after an exec, until the next read.
	for (size_t row = 0; row < RUNTIME_MAX_ROWS; row++) {
		if (!reader->runtimes[row].module || reader->code_version == reader->code.version)
			continue;
		vec_for_each (file, &reader->code.files->items)
			if ((*file)->module == reader->runtimes[row].module)
				(*file)->used_at = now;
	}
}

void stack_deinit(struct stack *stack)
{
	vec_deinit(&stack->frames);
	vec_deinit(&stack->labels);
}

static void note_refusal(string_vec *refusals, const char *why)
{
	vec_for_each (known, refusals)
		if (strcmp(*known, why) == 0)
			return;
	vec_push(refusals, memory_string(why));
}

// The largest region of a file that holds the runtime, or NULL. V8 maps parts of its file again.
static const struct unwind_region *find_region(const struct unwind_space *space, uint32_t row)
{
	const struct unwind_region *found = NULL;
	vec_for_each (region, &space->regions)
		if (region->module && runtime_table_is_in(region->module, row) &&
		    (!found || region->limit - region->start > found->limit - found->start))
			found = region;
	return found;
}

// A runtime can be loaded late, and goes with an exec.
static void follow_runtime(struct stack_reader *reader, struct target target, uint32_t row)
{
	const struct runtime *runtime = runtime_table_row(row);
	const struct unwind_region *region = find_region(&reader->code.space, row);
	struct attached_runtime *attached = &reader->runtimes[row];
	if (region && region->module == attached->module && region->bias == attached->bias)
		return;
	detach(attached);
	if (!region || !runtime->attach)
		return;
	attached->module = region->module;
	attached->bias = region->bias;
	struct runtime_image image = {target, unwind_module_file(region->module), region->bias,
				      row};
	CLEANUP(error_destroyp) struct error *err = runtime->attach(&image, &attached->state);
	if (err)
		note_refusal(reader->refusals, error_message(err));
	else if (attached->state)
		attached->runtime = runtime;
	else
		attached->module = NULL;
}

struct reading {
	struct stack_reader *reader;
	struct snapshot *snapshot;
};

static enum unwind_step step_in_runtimes(void *context, struct walker *walker,
					 unwind_frame_vec *frames)
{
	struct reading *reading = context;
	enum unwind_step step = UNWIND_STEP_NATIVE;
	for (size_t row = 0; row < RUNTIME_MAX_ROWS && step == UNWIND_STEP_NATIVE; row++) {
		const struct attached_runtime *attached = &reading->reader->runtimes[row];
		if (attached->runtime && attached->runtime->step)
			step = attached->runtime->step(attached->state, reading->snapshot, walker,
						       frames);
	}
	return step;
}

static void follow_runtimes(struct stack_reader *reader, struct target target)
{
	if (!reader->is_native && reader->code_version != reader->code.version)
		for (uint32_t row = 0; runtime_table_row(row); row++)
			follow_runtime(reader, target, row);
	reader->code_version = reader->code.version;
}

static void begin_stack(struct stack_reader *reader, const struct snapshot *snapshot,
			struct stack *stack)
{
	stack->space = &reader->code.space;
	stack->kernel = &snapshot->kernel;
	stack->thread_name = SPAN("");
	stack->labels.len = 0;
	stack->goroutine = (struct goroutine){0};
	stack->needs_hold = false;
}

void stack_reader_read_mapped(struct stack_reader *reader, struct snapshot *snapshot,
			      struct stack *stack)
{
	follow_runtimes(reader, snapshot->target);
	begin_stack(reader, snapshot, stack);
	struct unwind_stepper stepper = {step_in_runtimes, &(struct reading){reader, snapshot}};
	stack->stop = unwind_with(stepper, &reader->code.space, &snapshot->registers,
				  &snapshot->memory, &stack->frames);
	for (size_t row = 0; row < RUNTIME_MAX_ROWS; row++) {
		const struct attached_runtime *attached = &reader->runtimes[row];
		if (attached->runtime && attached->runtime->walk)
			attached->runtime->walk(attached->state, snapshot, stack);
	}
}

void stack_reader_read(struct stack_reader *reader, struct snapshot *snapshot, struct stack *stack)
{
	uint64_t scans = reader->code.space.scans;
	stack_reader_read_mapped(reader, snapshot, stack);
	struct code_map *code = &reader->code;
	bool is_confirmed = code_map_confirm(code, snapshot->target, &stack->frames);
	bool is_sure = is_confirmed && stack->stop == UNWIND_COMPLETE && scans == code->space.scans;
	bool has_changed = is_sure ? code_map_check(code, snapshot->target)
				   : code_map_search(code, snapshot->target);
	if (has_changed) {
		stack_reader_read_mapped(reader, snapshot, stack);
		snapshot->has_read_live = true; // The map, too, is of a later moment.
	}
	// Where files take turns, only a thread that stands still shows which one it is in.
	size_t settled = code_map_count_settled(code, &stack->frames);
	if (settled == stack->frames.len)
		return;
	stack->needs_hold = snapshot->has_read_live = true;
	if (snapshot->memory.is_changing || !(is_confirmed || has_changed)) {
		stack->frames.len = settled;
		stack->stop = UNWIND_MOVED_ON;
	}
}

bool stack_reader_needs_no_registers(struct stack_reader *reader, struct target target)
{
	follow_runtimes(reader, target);
	for (size_t row = 0; row < RUNTIME_MAX_ROWS; row++)
		if (reader->runtimes[row].runtime &&
		    reader->runtimes[row].runtime->needs_no_registers)
			return true;
	return false;
}

static const struct attached_runtime *find_goroutines(const struct stack_reader *reader)
{
	for (size_t row = 0; row < RUNTIME_MAX_ROWS; row++)
		if (reader->runtimes[row].runtime &&
		    reader->runtimes[row].runtime->count_goroutines)
			return &reader->runtimes[row];
	return NULL;
}

size_t stack_reader_count_goroutines(struct stack_reader *reader, struct target target)
{
	follow_runtimes(reader, target);
	const struct attached_runtime *go = find_goroutines(reader);
	return go ? go->runtime->count_goroutines(go->state, target) : 0;
}

uint64_t stack_reader_peek_goroutine(struct stack_reader *reader, size_t slot)
{
	const struct attached_runtime *go = find_goroutines(reader);
	return go ? go->runtime->peek_goroutine(go->state, slot) : 0;
}

bool stack_reader_read_goroutine(struct stack_reader *reader, size_t slot,
				 struct snapshot *snapshot, struct stack *stack)
{
	const struct attached_runtime *go = find_goroutines(reader);
	begin_stack(reader, snapshot, stack);
	return go && go->runtime->read_goroutine(go->state, slot, snapshot, stack);
}

uint64_t stack_reader_current_goroutine(struct stack_reader *reader, struct target thread)
{
	const struct attached_runtime *go = find_goroutines(reader);
	return go ? go->runtime->current_goroutine(go->state, thread) : 0;
}
