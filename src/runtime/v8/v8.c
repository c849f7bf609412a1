// V8 keeps JavaScript frames on the native stack, linked by frame pointers. Below its frame pointer
// a function has its context and its closure. Other frames have a small number for their type.
// Builtins often have no frame, and the frame pointer is then their caller's.
#include "runtime/v8/v8.h"

#include "runtime/v8/builtins.h"
#include "runtime/v8/code.h"

// In words below the frame pointer. Optimized code uses the last two for other things.
enum { SLOT_CONTEXT = 1, SLOT_CLOSURE, SLOT_BYTECODE = 4, SLOT_OFFSET, SLOT_COUNT };
enum { SLOT_EXIT_SP = 2 }; // In the frame that V8 builds to call C++.
enum { WASM_FRAME = 4, LAST_WASM_FRAME = 12 };
enum { MAX_SEARCHED_WORDS = 64, HEAP_PAGE_SIZE = 256 << 10 };
enum { SHORTEST_COLLECTION = 1000000 }; // Of the whole heap, in nanoseconds.

// The registers of the interpreter, by their DWARF numbers.
enum { REGISTER_OFFSET = 9, REGISTER_BYTECODE = 12 };

#define PROLOGUE "\x55\x48\x89\xe5" // push %rbp; mov %rsp, %rbp
#define EPILOGUE "\x48\x8b\xe5\x5d" // mov %rbp, %rsp; pop %rbp

// To drop its arguments, code pops the return address into a register, pushes it again and returns.
static const struct {
	const char *pop, *end;
	unsigned number;
} epilogues[] = {{"\x41\x59", "\x41\x51\xc3", 9}, {"\x41\x5a", "\x41\x52\xc3", 10}};

struct v8 {
	const struct elf_file *file;
	uint32_t row;
	bool is_walking;
	struct v8_builtins builtins;
	struct v8_reader reader;
};

// What lies at an address.
struct place {
	uint64_t builtin; // Its ELF address, or 0.
	bool has_code;
	struct v8_code code;
};

struct step {
	struct v8 *v8;
	struct walker *walker;
	unwind_frame_vec *frames;
	uint64_t sp, fp;
	uint64_t slots[SLOT_COUNT]; // 0 where the frame does not reach yet.
};

static bool detect(struct elf_file *file)
{
	return v8_layout_is_in(file);
}

static struct error *attach(const struct runtime_image *image, void **state_out)
{
	struct v8_layout layout;
	TRY(v8_layout_read(image->file, &layout));
	struct v8 *v8 = NEW(struct v8);
	v8->file = image->file;
	v8->row = image->row;
	v8->reader.objects.layout = layout;
	v8_builtins_init(&v8->builtins, image->file);
	*state_out = v8;
	return NULL;
}

static void detach(void *state)
{
	struct v8 *v8 = state;
	v8_builtins_deinit(&v8->builtins);
	v8_functions_deinit(&v8->reader.functions);
	free(v8);
}

static bool is_of_file(const struct v8 *v8, const struct unwind_region *region)
{
	return region->module && unwind_module_file(region->module) == v8->file;
}

static bool has_closure(const struct step *step)
{
	return v8_is_pointer(step->slots[SLOT_CONTEXT]) && v8_is_pointer(step->slots[SLOT_CLOSURE]);
}

static struct place find_place(const struct step *step, uint64_t address)
{
	struct v8 *v8 = step->v8;
	struct place place = {0};
	const struct unwind_region *region = unwind_space_find(step->walker->view.space, address);
	if (region && region->module) {
		address -= region->bias;
		if (is_of_file(v8, region) && v8_builtins_hold(&v8->builtins, address) &&
		    unwind_module_rule(region->module, address)->kind == RULE_NO_TABLE)
			place.builtin = address;
	} else if (region) {
		place.has_code = v8_code_recall(&v8->reader, address, &place.code);
		if (!place.has_code)
			place.builtin = v8_builtins_find_original(
				&v8->builtins, &v8->reader.objects.heap, address);
		// A search in vain is long, and only a function's code can span pages of the heap.
		uint64_t lowest = has_closure(step) ? 0 : address - address % HEAP_PAGE_SIZE;
		if (!place.has_code && !place.builtin &&
		    step->slots[SLOT_CONTEXT] != 2 * WASM_FRAME)
			place.has_code = v8_code_search(&v8->reader, address,
							MAX(region->start, lowest), &place.code);
	}
	return place;
}

static enum unwind_step give_up(const struct step *step)
{
	step->walker->stop = UNWIND_INCONSISTENT;
	return UNWIND_STEP_ENDED;
}

static enum unwind_step move_to(const struct step *step, uint64_t pc, uint64_t sp, uint64_t fp)
{
	struct registers caller = {0};
	registers_set(&caller, REGISTER_PC, pc);
	registers_set(&caller, REGISTER_SP, sp);
	registers_set(&caller, REGISTER_FP, fp);
	return walker_move(step->walker, &caller) ? UNWIND_STEP_MOVED : UNWIND_STEP_ENDED;
}

static enum unwind_step leave_frame(const struct step *step)
{
	uint64_t fp, pc;
	if (step->fp < step->sp || step->fp % V8_WORD)
		return give_up(step);
	if (!walker_load(step->walker, step->fp, &fp) ||
	    !walker_load(step->walker, step->fp + V8_WORD, &pc))
		return UNWIND_STEP_ENDED;
	return move_to(step, pc, step->fp + 2 * V8_WORD, fp);
}

static bool add_frame(const struct step *step, uint32_t frame)
{
	if (frame != NO_INDEX)
		vec_push(step->frames, {frame, step->sp, step->v8->row, FRAME_SCRIPT});
	return frame != NO_INDEX;
}

static enum unwind_step add_and_leave(const struct step *step, uint32_t frame)
{
	return add_frame(step, frame) ? leave_frame(step) : give_up(step);
}

static enum unwind_step add_named_and_leave(const struct step *step, struct span name)
{
	return add_and_leave(step, v8_functions_named_frame(&step->v8->reader.functions, name));
}

// It is a native frame of the file, also where a copy runs.
static void add_builtin(const struct step *step, uint64_t address)
{
	vec_for_each (region, &step->walker->view.space->regions) {
		uint64_t mapped = address + region->bias;
		if (is_of_file(step->v8, region) && mapped >= region->start &&
		    mapped < region->limit) {
			vec_push(step->frames, {mapped, step->sp, region->tag, FRAME_NATIVE});
			return;
		}
	}
}

static uint64_t frame_bytecode(const struct step *step)
{
	struct v8_objects *objects = &step->v8->reader.objects;
	return v8_object_of_type(objects, step->slots[SLOT_BYTECODE],
				 objects->layout.bytecode_type);
}

static uint64_t stack_word(const struct step *step, uint64_t address)
{
	uint64_t word = 0;
	return view_load(step->walker->view, address, &word) ? word : 0;
}

static uint64_t register_value(const struct step *step, unsigned number)
{
	const struct registers *registers = &step->walker->registers;
	return registers_has(registers, number) ? registers->values[number] : 0;
}

static bool returns_to_function(const struct step *step, uint64_t word, uint64_t shared)
{
	if ((uint32_t)word == 0) // It is a small integer.
		return false;
	struct v8_reader *reader = &step->v8->reader;
	struct place place = find_place(step, word - 1);
	if (place.has_code && place.code.kind == V8_CODE_BASELINE)
		return v8_code_bytecode(reader, &place.code) ==
		       v8_bytecode_of(&reader->objects, shared);
	return place.has_code && place.code.kind >= V8_CODE_MAGLEV &&
	       v8_code_shared(reader, &place.code) == shared;
}

// A builtin without a frame may have pushed words over its return address, or hold it in a register
// while it moves arguments. Returns 0 if the function has no generated code at work.
static uint64_t find_return_address(const struct step *step, uint64_t shared)
{
	uint64_t top = stack_word(step, step->sp);
	if (returns_to_function(step, top, shared))
		return top;
	for (unsigned number = 0; number < REGISTER_PC; number++)
		if (returns_to_function(step, register_value(step, number), shared))
			return register_value(step, number);
	for (size_t i = 1; i < MIN((step->fp - step->sp) / V8_WORD, MAX_SEARCHED_WORDS); i++) {
		uint64_t word = stack_word(step, step->sp + i * V8_WORD);
		if (returns_to_function(step, word, shared))
			return word;
	}
	return 0;
}

// The interpreter stores its offset before each call, and has it in a register between them.
// It counts from the pointer to the bytecode's object.
static int64_t interpreted_offset(const struct step *step, uint64_t bytecode)
{
	struct v8_objects *objects = &step->v8->reader.objects;
	uint64_t length = v8_field(objects, bytecode, V8_ARRAY_LENGTH) >> 32;
	uint64_t first = objects->layout.bytecode_data - 1;
	uint64_t live = register_value(step, REGISTER_OFFSET) - first;
	uint64_t stored = (step->slots[SLOT_OFFSET] >> 32) - first;
	if ((uint32_t)step->slots[SLOT_OFFSET])
		return -1;
	if (register_value(step, REGISTER_BYTECODE) == bytecode + 1 && live < length)
		return (int64_t)live;
	return stored < length ? (int64_t)stored : -1;
}

static enum unwind_step leave_stub(const struct step *step)
{
	// The instructions may show that there is no frame at this moment.
	struct walker caller = *step->walker;
	if (caller.was_interrupted && caller.rule != &arch_frame_pointer_rule &&
	    walker_step(&caller)) {
		*step->walker = caller;
		return UNWIND_STEP_MOVED;
	}
	return leave_frame(step);
}

// The frame has a closure, but no bytecode or generated code to confirm it. If the collector has
// run since the sample, another closure may have its address.
static enum unwind_step step_unconfirmed(const struct step *step, bool is_shown, uint64_t shared)
{
	struct v8_reader *reader = &step->v8->reader;
	bool is_builtin = shared && !v8_bytecode_of(&reader->objects, shared);
	if (is_builtin && !step->v8->builtins.shown.len) // There is no symbol to name it.
		add_frame(step, v8_functions_frame(&reader->functions, &reader->objects, shared,
						   V8_NO_POSITION, NO_INDEX));
	if (is_builtin)
		return leave_stub(step);
	if (is_shown || !step->walker->was_interrupted)
		return give_up(step);
	// A function is being entered, or is passing its arguments on.
	return add_and_leave(step, v8_code_interpreted_frame(reader, shared, -1));
}

static enum unwind_step step_builtin(const struct step *step, uint64_t builtin)
{
	struct v8_reader *reader = &step->v8->reader;
	bool is_shown = symbol_table_find(&step->v8->builtins.shown, builtin);
	if (is_shown)
		add_builtin(step, builtin);
	// A builtin that makes a call has a frame, so this one is its own.
	if (!has_closure(step) || (is_shown && !step->walker->was_interrupted))
		return leave_stub(step);
	uint64_t closure = step->slots[SLOT_CLOSURE], bytecode = frame_bytecode(step);
	uint64_t owner = bytecode ? v8_code_find_shared(reader, bytecode, closure) : 0;
	uint64_t shared = owner ? owner : v8_shared_of(&reader->objects, closure);
	uint64_t pc =
		v8_bytecode_of(&reader->objects, shared) ? find_return_address(step, shared) : 0;
	if (pc)
		return move_to(step, pc, step->sp, step->fp);
	if (!bytecode)
		return step_unconfirmed(step, is_shown, shared);
	return add_and_leave(
		step, v8_code_interpreted_frame(reader, owner, interpreted_offset(step, bytecode)));
}

// The return address of interrupted code that has not built its frame or has left it; else 0.
static uint64_t frameless_return_address(const struct step *step, const struct v8_code *code)
{
	enum { MAX_PROLOGUE = 256, MAX_EPILOGUE = 32 };
	char room[MAX_PROLOGUE];
	struct heap *heap = &step->v8->reader.objects.heap;
	uint64_t offset = step->walker->address - code->start;
	struct span head = {room, MIN(code->size, sizeof(room))};
	if (offset < sizeof(room) && heap_read(heap, code->start, room, head.len)) {
		size_t push = span_find(head, SPAN(PROLOGUE));
		if (push != NOT_FOUND && offset <= push + 1)
			return stack_word(step, step->sp + (offset > push ? V8_WORD : 0));
	}
	struct span before = {room, MIN(offset, MAX_EPILOGUE)}, rest;
	if (!heap_read(heap, step->walker->address - before.len, room, before.len) ||
	    !span_cut(before, EPILOGUE, &before, &rest))
		return 0;
	for (size_t i = 0; i < ARRAY_LEN(epilogues); i++) {
		if (span_contains(rest, epilogues[i].end))
			return 0;
		if (span_contains(rest, epilogues[i].pop))
			return register_value(step, epilogues[i].number);
	}
	return stack_word(step, step->sp);
}

static enum unwind_step step_optimized(const struct step *step, const struct v8_code *code)
{
	const struct walker *walker = step->walker;
	uint64_t pc = walker->was_interrupted ? frameless_return_address(step, code) : 0;
	bool is_frameless = unwind_space_find(walker->view.space, pc);
	// Maglev builds the frame for a call to C++ itself, and its own comes next.
	if (!is_frameless && step->slots[SLOT_CONTEXT] && !(step->slots[SLOT_CONTEXT] & 1))
		return leave_frame(step);
	if (!add_frame(step, v8_code_optimized_frame(&step->v8->reader, code, walker->address,
						     !walker->was_interrupted)))
		return give_up(step);
	return is_frameless ? move_to(step, pc, step->sp + V8_WORD, step->fp) : leave_frame(step);
}

// Its first call is to a builtin that builds its frame.
static enum unwind_step step_baseline(const struct step *step, const struct v8_code *code)
{
	struct v8_reader *reader = &step->v8->reader;
	if (step->walker->was_interrupted &&
	    (!has_closure(step) || frame_bytecode(step) != v8_code_bytecode(reader, code)))
		return move_to(step, stack_word(step, step->sp), step->sp + V8_WORD, step->fp);
	return add_and_leave(step, v8_code_baseline_frame(reader, code, step->walker->address,
							  step->slots[SLOT_CLOSURE]));
}

static enum unwind_step step_code(const struct step *step, const struct v8_code *code)
{
	if (code->kind >= V8_CODE_MAGLEV)
		return step_optimized(step, code);
	if (code->kind == V8_CODE_BASELINE)
		return step_baseline(step, code);
	if (code->kind == V8_CODE_REGEXP)
		add_frame(step,
			  v8_functions_named_frame(&step->v8->reader.functions, SPAN("RegExp")));
	return leave_stub(step);
}

// A blocked thread shows no frame pointer, and C++ need not have saved it. The frame that V8 built
// for the call records the stack pointer.
static uint64_t find_exit_frame(const struct step *step)
{
	for (uint64_t at = step->sp; at - step->sp < MAX_SEARCHED_WORDS * V8_WORD; at += V8_WORD)
		if (stack_word(step, at) == step->sp)
			return at + SLOT_EXIT_SP * V8_WORD;
	return 0;
}

static void read_slots(struct step *step)
{
	step->sp = register_value(step, REGISTER_SP);
	step->fp = registers_has(&step->walker->registers, REGISTER_FP)
			   ? register_value(step, REGISTER_FP)
			   : find_exit_frame(step);
	for (size_t i = 1; i < SLOT_COUNT && step->fp >= step->sp + i * V8_WORD; i++)
		step->slots[i] = stack_word(step, step->fp - i * V8_WORD);
}

static enum unwind_step step_at(const struct step *step, struct place place)
{
	if (place.builtin)
		return step_builtin(step, place.builtin);
	if (place.has_code)
		return step_code(step, &place.code);
	uint64_t marker = step->slots[SLOT_CONTEXT];
	if (marker == 2 * WASM_FRAME)
		return add_named_and_leave(step, SPAN("(wasm)"));
	if (marker % 2 == 0 && marker > 2 * WASM_FRAME && marker <= 2 * LAST_WASM_FRAME)
		return leave_stub(step);
	return has_closure(step) ? give_up(step) : UNWIND_STEP_NATIVE;
}

static bool may_be_in_v8(const struct v8 *v8, const struct walker *walker)
{
	const struct unwind_region *region = unwind_space_find(walker->view.space, walker->address);
	return region && walker->rule->kind == RULE_NO_TABLE &&
	       (!region->module ||
		(is_of_file(v8, region) &&
		 v8_builtins_hold(&v8->builtins, walker->address - region->bias)));
}

// The heap is read after the snapshot. If that was long enough for a collection, the new owner of
// an address need not be the one that ran.
static bool may_be_replaced(const struct v8 *v8, const struct snapshot *snapshot)
{
	return v8->reader.reuse_seen_at - snapshot->taken_at > SHORTEST_COLLECTION;
}

static enum unwind_step take_step(void *state, struct snapshot *snapshot, struct walker *walker,
				  unwind_frame_vec *frames)
{
	struct v8 *v8 = state;
	if (!may_be_in_v8(v8, walker))
		return UNWIND_STEP_NATIVE;
	if (!v8->is_walking)
		v8_objects_begin_walk(&v8->reader.objects, snapshot->target);
	v8->is_walking = true;

	struct step step = {v8, walker, frames};
	read_slots(&step);
	size_t depth = frames->len;
	enum unwind_step result = step_at(&step, find_place(&step, walker->address));
	bool has_left_copy =
		walker->has_left_copy ||
		(step.slots[SLOT_CONTEXT] && !view_has_copy(walker->view, step.fp, 2 * V8_WORD));
	if (result == UNWIND_STEP_NATIVE || !snapshot->memory.is_changing ||
	    !(has_left_copy || may_be_replaced(v8, snapshot)))
		return result;
	frames->len = depth;
	walker->stop = UNWIND_MOVED_ON;
	return UNWIND_STEP_ENDED;
}

static void end_walk(void *state, UNUSED struct snapshot *snapshot, UNUSED struct stack *stack)
{
	((struct v8 *)state)->is_walking = false;
}

static void name_frame(void *state, uint64_t key, script_line_vec *lines)
{
	v8_functions_add_lines(&((struct v8 *)state)->reader.functions, (uint32_t)key, lines);
}

const struct runtime v8_runtime = {
	.name = "V8",
	.detect = detect,
	.attach = attach,
	.detach = detach,
	.step = take_step,
	.walk = end_walk,
	.name_frame = name_frame,
};
