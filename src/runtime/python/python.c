#include "runtime/python/python.h"

#include "runtime/python/functions.h"
#include "runtime/python/gil.h"
#include "runtime/python/splice.h"
#include "runtime/python/threads.h"

struct python {
	uint32_t row;
	struct python_heap heap;
	struct python_threads threads;
	struct python_functions functions;
	struct python_splicer splicer;
	struct python_foothold foothold; // The latest, for a thread that has none.
	python_frame_vec frames;
	unwind_frame_vec scripts;
};

static bool detect(struct elf_file *file)
{
	uint64_t function = symbol_table_look_up(file, "PyEval_EvalFrameEx");
	return function && elf_file_is_code(file, function);
}

static struct error *attach(const struct runtime_image *image, void **state_out)
{
	struct python_layout layout;
	TRY(python_layout_find(image, &layout));
	struct python *python = *state_out = NEW(struct python);
	python->row = image->row;
	python->heap.layout = layout;
	python_splicer_init(&python->splicer, image);
	return NULL;
}

static void detach(void *state)
{
	struct python *python = state;
	python_threads_deinit(&python->threads);
	python_functions_deinit(&python->functions);
	python_splicer_deinit(&python->splicer);
	vec_deinit(&python->frames);
	vec_deinit(&python->scripts);
	free(python);
}

// For a thread that could not be held. Its chain is taken for that of the snapshot if it stays the
// same, and the innermost native calls are still under way.
static bool has_stood_still(struct python *python, const struct python_thread *thread,
			    const struct snapshot *snapshot, const struct stack *stack)
{
	enum { CHECKED_CALLS = 8 };
	heap_reset(&python->heap.heap, snapshot->target);
	CLEANUP(vec_deinit) python_frame_vec again = {0};
	python_read_frames(&python->heap, thread->state, &again);
	if (again.len != python->frames.len)
		return false;
	for (size_t i = 0; i < again.len; i++)
		if (again.items[i].code != python->frames.items[i].code)
			return false;
	for (size_t i = 1; i < MIN(stack->frames.len, CHECKED_CALLS); i++) {
		const struct unwind_frame *frame = &stack->frames.items[i];
		if (frame->kind == FRAME_NATIVE &&
		    python_word(&python->heap, frame->sp - sizeof(uint64_t)) != frame->address + 1)
			return false;
	}
	return true;
}

// Up to the first frame that is invalid. Returns whether there is none.
static bool place_frames(struct python *python)
{
	python->scripts.len = 0;
	vec_for_each (frame, &python->frames) {
		uint64_t key;
		enum python_place place =
			python_functions_place(&python->functions, &python->heap, frame, &key);
		if (place == PYTHON_PLACE_INVALID)
			return false;
		if (place == PYTHON_PLACE_FOUND)
			vec_push(&python->scripts,
				 (struct unwind_frame){key, frame->anchor, python->row,
						       FRAME_SCRIPT});
	}
	return true;
}

// Whole stacks show where unwinding can start for a snapshot without registers.
static void use_foothold(struct python *python, struct python_thread *thread,
			 const struct snapshot *snapshot, struct stack *stack)
{
	struct registers registers;
	if (stack->stop == UNWIND_COMPLETE && !snapshot->memory.is_changing) {
		python_foothold_learn(&thread->foothold, &python->splicer, &python->frames,
				      thread->pthread, stack);
		if (thread->foothold.pc)
			python->foothold = thread->foothold;
	} else if (!registers_has(&snapshot->registers, REGISTER_PC) &&
		   python_foothold_registers(thread->foothold.pc ? thread->foothold
								 : python->foothold,
					     &python->frames, thread->pthread, &registers)) {
		// The callers stay in place for as long as the chain does.
		struct unwind_memory memory = snapshot->memory;
		memory.is_changing = false;
		stack->stop = unwind(stack->space, &registers, &memory, &stack->frames);
		if (stack->stop != UNWIND_COMPLETE)
			stack->frames.len = 0;
	}
}

static enum unwind_stop add_frames(struct python *python, struct python_thread *thread,
				   const struct snapshot *snapshot, struct stack *stack)
{
	enum unwind_stop stop = python_read_frames(&python->heap, thread->state, &python->frames);
	if (stop == UNWIND_COMPLETE && python->frames.len)
		use_foothold(python, thread, snapshot, stack);
	if (snapshot->memory.is_changing && !has_stood_still(python, thread, snapshot, stack))
		return UNWIND_INCONSISTENT;
	if (!place_frames(python))
		stop = UNWIND_INCONSISTENT;
	if (python->scripts.len && !python_splice(&python->splicer, &python->scripts, stack))
		return UNWIND_INCONSISTENT;
	return stop;
}

static void label_gil(struct python_gil gil, const struct python_thread *thread,
		      const struct registers *registers, struct stack *stack)
{
	// A waiter sleeps on a futex in the GIL, and that is the first argument of its call.
	uint64_t futex = registers->values[REGISTER_FIRST_ARGUMENT];
	if (gil.holder == thread->state)
		vec_push(&stack->labels, (struct stack_label){"gil", SPAN("held")});
	else if (registers_has(registers, REGISTER_FIRST_ARGUMENT) && futex >= gil.start &&
		 futex < gil.limit)
		vec_push(&stack->labels, (struct stack_label){"gil", SPAN("waiting")});
}

static void walk(void *state, struct snapshot *snapshot, struct stack *stack)
{
	struct python *python = state;
	if (stack->stop == UNWIND_COMPLETE && !python_splicer_is_needed(&python->splicer, stack))
		return;
	snapshot->has_read_live = true;
	heap_reset(&python->heap.heap, snapshot->target);
	struct python_thread *thread = python_threads_get(&python->threads, snapshot->target);
	if (!python_thread_find_state(thread, &python->heap)) {
		if (python_splicer_has_loop(&python->splicer, stack))
			stack->stop = UNWIND_INCONSISTENT;
		return;
	}
	stack->needs_hold = true;
	label_gil(python_thread_gil(thread, &python->heap), thread, &snapshot->registers, stack);
	enum unwind_stop stop = add_frames(python, thread, snapshot, stack);
	if (stop != UNWIND_COMPLETE)
		stack->stop = stop;
	stack->thread_name = python_thread_name(&python->threads, thread, &python->heap);
}

static void name_frame(void *state, uint64_t key, script_line_vec *lines)
{
	const struct python *python = state;
	vec_push(lines, python_functions_line(&python->functions, key));
}

static bool find_lock(void *state, struct target target, uint64_t futex, struct buffer *name,
		      struct runtime_lock *lock_out)
{
	struct python *python = state;
	heap_reset(&python->heap.heap, target);
	const struct python_thread *thread = python_threads_get(&python->threads, target);
	return thread->state && python_gil_find_lock(thread, &python->heap, futex, name, lock_out);
}

const struct runtime python_runtime = {
	.name = "Python",
	.detect = detect,
	.attach = attach,
	.detach = detach,
	.walk = walk,
	.needs_no_registers = true,
	.name_frame = name_frame,
	.find_lock = find_lock,
};
