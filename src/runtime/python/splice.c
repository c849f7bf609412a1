#include "runtime/python/splice.h"

#include "base/path.h"

static bool holds(struct code_range range, const struct unwind_frame *frame)
{
	return frame->kind == FRAME_NATIVE && frame->address >= range.start &&
	       frame->address < range.limit;
}

void python_splicer_init(struct python_splicer *splicer, const struct runtime_image *image)
{
	*splicer = (struct python_splicer){
		.bias = image->bias,
		.code = {UINT64_MAX, 0},
		.is_embedded = !span_contains(path_base(span_of(image->file->path)), "python"),
	};
	vec_for_each (segment, &image->file->segments) {
		uint64_t start = image->bias + segment->p_vaddr;
		splicer->code.start = MIN(splicer->code.start, start);
		splicer->code.limit = MAX(splicer->code.limit, start + segment->p_memsz);
	}
	symbol_table_add_elf(&splicer->symbols, image->file, &splicer->names);
	vec_for_each (symbol, &splicer->symbols)
		if (strcmp(symbol->name, "_PyEval_EvalFrameDefault") == 0)
			splicer->loop =
				(struct code_range){image->bias + symbol->address,
						    image->bias + symbol->address + symbol->size};
	if (splicer->is_embedded)
		symbol_table_finish(&splicer->symbols);
	else
		vec_deinit(&splicer->symbols);
}

void python_splicer_deinit(struct python_splicer *splicer)
{
	number_map_deinit(&splicer->loop_callers);
	vec_deinit(&splicer->symbols);
	arena_deinit(&splicer->names);
	vec_deinit(&splicer->spliced);
}

static bool has_frame_in(struct code_range range, const struct stack *stack)
{
	vec_for_each (frame, &stack->frames)
		if (holds(range, frame))
			return true;
	return false;
}

bool python_splicer_is_needed(const struct python_splicer *splicer, const struct stack *stack)
{
	return has_frame_in(splicer->code, stack);
}

bool python_splicer_is_loop(const struct python_splicer *splicer, const struct unwind_frame *frame)
{
	return holds(splicer->loop, frame);
}

bool python_splicer_has_loop(const struct python_splicer *splicer, const struct stack *stack)
{
	return has_frame_in(splicer->loop, stack);
}

// Where a program has the interpreter linked in, only names tell the two apart.
static bool is_interpreter(const struct python_splicer *splicer, const struct unwind_frame *frame)
{
	static const char *const prefixes[] = {"Py",	  "_Py",   "py",	"cfunction_",
					       "method_", "slot_", "run_eval_", "run_mod"};
	if (!holds(splicer->code, frame) || !splicer->is_embedded)
		return holds(splicer->code, frame);
	const struct symbol *symbol =
		symbol_table_find(&splicer->symbols, frame->address - splicer->bias);
	for (size_t i = 0; symbol && i < ARRAY_LEN(prefixes); i++)
		if (span_starts_with(span_of(symbol->name), prefixes[i]))
			return true;
	return !symbol;
}

// The loop's cold part has no symbol in a stripped file, but its callers are those of the rest.
static bool is_loop(struct python_splicer *splicer, const unwind_frame_vec *frames, size_t i)
{
	uint64_t caller = i + 1 < frames->len ? frames->items[i + 1].address : 0;
	if (!holds(splicer->loop, &frames->items[i]))
		return caller && number_map_get(&splicer->loop_callers, caller) != NO_INDEX;
	number_map_intern(&splicer->loop_callers, caller, 0);
	return true;
}

// Before 3.11 each Python frame has a loop of its own. The innermost may just be starting or
// ending, and have none.
static void anchor_at_loops(struct python_splicer *splicer, unwind_frame_vec *scripts,
			    const struct stack *stack)
{
	CLEANUP(vec_deinit) u64_vec loops = {0};
	for (size_t i = 0; i < stack->frames.len; i++)
		if (is_loop(splicer, &stack->frames, i))
			vec_push(&loops, stack->frames.items[i].sp);
	size_t spare = stack->stop == UNWIND_COMPLETE && loops.len == scripts->len + 1;
	uint64_t beyond =
		stack->stop == UNWIND_COMPLETE && loops.len ? vec_last(&loops) : UINT64_MAX;
	for (size_t i = 0; i < scripts->len; i++)
		scripts->items[i].sp = i + spare < loops.len ? loops.items[i + spare] : beyond;
}

bool python_splice(struct python_splicer *splicer, unwind_frame_vec *scripts, struct stack *stack)
{
	if (scripts->len && !scripts->items[0].sp)
		anchor_at_loops(splicer, scripts, stack);
	unwind_frame_vec *spliced = &splicer->spliced;
	spliced->len = 0;
	size_t next = 0;
	vec_for_each (frame, &stack->frames) {
		uint64_t limit = frame < &vec_last(&stack->frames) ? frame[1].sp : frame->sp;
		for (; next < scripts->len && scripts->items[next].sp >= frame->sp &&
		       scripts->items[next].sp < limit && holds(splicer->code, frame);
		     next++)
			vec_push(spliced, scripts->items[next]);
		if (!is_interpreter(splicer, frame))
			vec_push(spliced, *frame);
	}
	// Where the native stack breaks off, Python's own chain still leads on.
	if (next < scripts->len && stack->stop == UNWIND_COMPLETE)
		return false;
	vec_append(spliced, scripts->items + next, scripts->len - next);
	stack->frames.len = 0;
	vec_append(&stack->frames, spliced->items, spliced->len);
	return true;
}
