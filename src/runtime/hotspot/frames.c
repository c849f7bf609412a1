#include "runtime/hotspot/frames.h"

#include "runtime/hotspot/continuation.h"
#include "runtime/hotspot/x86_64.h"

enum { MAX_FRAME_SIZE = 1 << 20, MAX_STUB_FRAME_SIZE = 8192, MAX_PUSHES = 40 };

// One step in the making.
struct step {
	struct hotspot *hotspot;
	struct walker *walker;
	unwind_frame_vec *frames;
	struct java_frame here; // A register that is not known is 0.
	struct code_point point;
	bool has_outrun_copy; // It needs memory that may have changed since the snapshot.
};

static uint64_t load(struct step *step, uint64_t address)
{
	struct process_view view = step->walker->view;
	uint64_t word;
	if (!view_load(view, address, &word))
		return 0;
	if (!view.memory->is_changing || view_has_copy(view, address, WORD_SIZE))
		return word;
	step->has_outrun_copy |= view_has_copy(view, address - MAX_STUB_FRAME_SIZE, 1);
	return 0;
}

static uint64_t load_slot(struct step *step, uint64_t fp, int slot)
{
	return load(step, x86_slot(fp, slot));
}

static uint64_t get_register(const struct step *step, unsigned number)
{
	const struct registers *registers = &step->walker->registers;
	return registers_has(registers, number) ? registers->values[number] : 0;
}

static bool find(struct step *step, uint64_t pc, bool is_return, struct code_point *point_out)
{
	return code_cache_find(&step->hotspot->code, &step->hotspot->jvm, pc, is_return, point_out);
}

static void add_frame(struct step *step, uint32_t key)
{
	hotspot_add_frame(step->hotspot, key, step->here.sp, step->frames);
}

static bool move(struct step *step, struct java_frame caller)
{
	struct registers registers = {0};
	registers_set(&registers, REGISTER_PC, caller.pc);
	registers_set(&registers, REGISTER_SP, caller.sp);
	if (caller.fp)
		registers_set(&registers, REGISTER_FP, caller.fp);
	return walker_move(step->walker, &registers);
}

// The caller of a frame that ends at `limit` with a frame pointer and a return address.
static struct java_frame caller_at(struct step *step, uint64_t limit)
{
	return (struct java_frame){load_slot(step, limit, -1), limit, load_slot(step, limit, -2)};
}

// The caller of code that has not saved the frame pointer, and has its return address at `slot`.
static struct java_frame frameless_caller(struct step *step, uint64_t slot)
{
	return (struct java_frame){load(step, slot), slot + WORD_SIZE, step->here.fp};
}

static uint32_t interpreted_key(struct step *step, struct java_frame frame)
{
	if (frame.fp % WORD_SIZE || x86_slot(frame.fp, SLOT_BYTECODE) - frame.sp > MAX_FRAME_SIZE)
		return NO_INDEX;
	return code_cache_interpreted_key(&step->hotspot->code, &step->hotspot->jvm,
					  load_slot(step, frame.fp, SLOT_METHOD),
					  load_slot(step, frame.fp, SLOT_BYTECODE));
}

// Whether a Java method can return to this frame.
static bool calls_java(struct step *step, struct java_frame frame)
{
	struct code_point point;
	if (frame.sp <= step->here.sp || !find(step, frame.pc, true, &point))
		return false;
	switch (point.blob.kind) {
	case BLOB_COMPILED:
		return point.has_record || point.is_deopt_handler;
	case BLOB_INTERPRETER:
		return interpreted_key(step, frame) != NO_INDEX;
	case BLOB_ADAPTER:
	case BLOB_DISPATCH:
		return false;
	default:
		return point.follows_call || continuation_is_barrier(&step->hotspot->jvm, &point);
	}
}

static bool move_to_java_caller(struct step *step, struct java_frame caller)
{
	return calls_java(step, caller) && move(step, caller);
}

static bool follows_native_call(struct step *step, uint64_t pc)
{
	struct span before = view_code(step->walker->view, pc - LONGEST_CALL, LONGEST_CALL, NULL);
	return arch_call_before(before, pc).kind != BRANCH_NONE ||
	       arch_is_computed_call_before(before);
}

// Whether a compiled frame has a caller. Where no record describes it, the code may have pushed
// registers: for a few instructions, or around a call that cannot reach a safepoint.
static bool has_java_caller(struct step *step, uint64_t sp, const struct code_point *point)
{
	for (size_t pushes = 0; pushes <= (point->has_record ? 0 : MAX_PUSHES); pushes++)
		if (calls_java(step,
			       caller_at(step, sp + point->blob.frame_size + pushes * WORD_SIZE)))
			return true;
	return false;
}

// For code whose frame nothing describes. A stack is littered with old return addresses, so a
// caller counts only if it has made a call, and has a sound caller itself.
static bool could_be_caller(struct step *step, struct java_frame frame)
{
	struct code_point point;
	if (frame.sp <= step->here.sp || frame.sp - step->here.sp > MAX_STUB_FRAME_SIZE)
		return false;
	if (!find(step, frame.pc, true, &point))
		return step->point.blob.kind >= BLOB_ROUTINES &&
		       follows_native_call(step, frame.pc);
	if (point.blob.kind == BLOB_INTERPRETER)
		return interpreted_key(step, frame) != NO_INDEX;
	if (point.blob.kind > BLOB_NATIVE_WRAPPER)
		return point.follows_call || continuation_is_barrier(&step->hotspot->jvm, &point);
	return (point.follows_call || point.has_record || point.is_deopt_handler) &&
	       has_java_caller(step, frame.sp, &point);
}

static bool try_caller(struct step *step, struct java_frame caller)
{
	return could_be_caller(step, caller) && move(step, caller);
}

// On the way into a method the arguments are moved. Meanwhile the return address is on top of the
// stack or in a register, and another register may hold where the caller's frame starts.
static bool leave_entry(struct step *step)
{
	uint64_t sp = step->here.sp;
	uint64_t pcs[] = {load(step, sp), get_register(step, REGISTER_RETURN)};
	uint64_t sps[] = {get_register(step, REGISTER_SENDER_SP), sp + WORD_SIZE, sp};
	step->here.sp -= WORD_SIZE; // The return address may have been popped.
	for (size_t i = 0; i < ARRAY_LEN(pcs); i++) {
		for (size_t j = 0; j < ARRAY_LEN(sps); j++) {
			struct java_frame caller = {pcs[i], sps[j], step->here.fp};
			if (calls_java(step, caller) && try_caller(step, caller))
				return true;
		}
	}
	return false;
}

static bool step_method_entry(struct step *step, uint64_t frame_start)
{
	struct code_cache *code = &step->hotspot->code;
	const struct method *method =
		methods_find(&code->methods, &step->hotspot->jvm, &code->names,
			     get_register(step, REGISTER_METHOD));
	add_frame(step, method ? methods_key(&code->methods, &code->names, method, 0, NO_INDEX)
			       : step->point.key);
	if (step->here.pc < frame_start)
		return leave_entry(step);
	struct java_frame caller = caller_at(step, x86_slot(step->here.fp, SLOT_RETURN + 1));
	caller.sp = step->here.sp == step->here.fp ? get_register(step, REGISTER_SENDER_SP)
						   : load_slot(step, step->here.fp, SLOT_SENDER_SP);
	return move_to_java_caller(step, caller);
}

// The last few instructions of a return, when the frame pointer is already the caller's.
static bool is_leaving(struct step *step, struct java_frame *caller_out)
{
	*caller_out = (struct java_frame){get_register(step, REGISTER_LEFT_PC),
					  get_register(step, REGISTER_LEFT_SP), step->here.fp};
	if (x86_has_left_frame(&step->hotspot->jvm.heap, step->here.pc))
		caller_out->pc = load(step, step->here.sp);
	return code_cache_holds(&step->hotspot->jvm, caller_out->pc);
}

// Native code that has no use for the frame pointer does not save it, and a blocked thread does not
// tell us its registers. But the interpreter notes it in the thread before it calls out.
static uint64_t anchored_fp(struct step *step)
{
	struct hotspot *hotspot = step->hotspot;
	struct jvm *jvm = &hotspot->jvm;
	uint64_t thread = java_threads_current(&hotspot->threads, jvm, true)->address;
	uint64_t anchor = thread ? thread + jvm->layout.thread_anchor.at : 0;
	hotspot->snapshot->has_read_live = true;
	return JVM_GET(jvm, anchor, anchor_sp) - step->here.sp <= 2 * WORD_SIZE
		       ? JVM_GET(jvm, anchor, anchor_fp)
		       : 0;
}

static bool step_interpreter(struct step *step)
{
	struct hotspot *hotspot = step->hotspot;
	struct java_frame *here = &step->here, caller;
	if (step->walker->was_interrupted) {
		const struct code_range *entry =
			code_cache_method_entry(&hotspot->code, &hotspot->jvm, here->pc);
		uint64_t frame_start = entry ? x86_frame_start(&hotspot->jvm.heap, *entry) : 0;
		if (entry && (here->pc < frame_start ||
			      here->fp - here->sp < (uint64_t)-SLOT_LAST_FIXED * WORD_SIZE))
			return step_method_entry(step, frame_start);
		if (is_leaving(step, &caller)) {
			here->sp -= WORD_SIZE;
			return move_to_java_caller(step, caller);
		}
	}
	if (!here->fp)
		here->fp = anchored_fp(step);
	uint32_t key = interpreted_key(step, *here);
	if (key == NO_INDEX)
		return false;
	// The frame has the bytecode of its last call. The register is up to date.
	uint32_t current = code_cache_interpreted_key(&hotspot->code, &hotspot->jvm,
						      load_slot(step, here->fp, SLOT_METHOD),
						      get_register(step, REGISTER_BYTECODE));
	add_frame(step, current == NO_INDEX ? key : current);
	caller = caller_at(step, x86_slot(here->fp, SLOT_RETURN + 1));
	caller.sp = load_slot(step, here->fp, SLOT_SENDER_SP);
	return move_to_java_caller(step, caller);
}

static struct java_frame caller_in_state(struct step *step, enum frame_state state)
{
	uint64_t sp = step->here.sp, limit = sp + step->point.blob.frame_size;
	if (state == FRAME_ABSENT)
		return frameless_caller(step, sp);
	if (state == FRAME_UNSAVED)
		return frameless_caller(step, limit - WORD_SIZE);
	return caller_at(step, state == FRAME_PUSHED ? sp + 2 * WORD_SIZE : limit);
}

static enum frame_state frame_state(struct step *step)
{
	return step->walker->was_interrupted
		       ? x86_frame_state(&step->hotspot->jvm.heap, &step->point.blob, step->here.pc)
		       : FRAME_WHOLE;
}

// Without a record, what passes for the caller may be an old return address among pushed registers.
static bool leave_unrecorded(struct step *step)
{
	uint64_t limit = step->here.sp + step->point.blob.frame_size;
	for (size_t pushes = 0; pushes <= MAX_PUSHES; pushes++) {
		struct java_frame caller = caller_at(step, limit + pushes * WORD_SIZE);
		if (calls_java(step, caller) && try_caller(step, caller))
			return true;
	}
	return false;
}

// A wrapper has a frame pointer, which shows whether it still has its frame.
static bool leave_wrapper(struct step *step)
{
	uint64_t limit = step->here.sp + step->point.blob.frame_size,
		 linked = step->here.fp + 2 * WORD_SIZE;
	if (!step->here.fp || linked == limit)
		return move_to_java_caller(step, caller_at(step, limit));
	if (step->walker->was_interrupted &&
	    try_caller(step, frameless_caller(step, step->here.sp)))
		return true;
	return move_to_java_caller(step, caller_at(step, limit)) ||
	       try_caller(step, caller_at(step, linked));
}

static bool step_compiled(struct step *step)
{
	struct code_point *point = &step->point;
	if (point->is_deopt_handler) {
		uint64_t blob = point->blob.address;
		if (!find(step, load(step, step->here.sp + point->original_pc), true, point) ||
		    point->blob.address != blob)
			return false;
	}
	// Method handles are linked by wrappers that only jump.
	enum frame_state state = point->blob.frame_size ? frame_state(step) : FRAME_ABSENT;
	add_frame(step, state == FRAME_WHOLE ? point->key : point->blob.key);
	if (state != FRAME_WHOLE || (point->has_record && !step->walker->was_interrupted))
		return move_to_java_caller(step, caller_in_state(step, state));
	if (point->blob.kind == BLOB_COMPILED)
		return leave_unrecorded(step);
	continuation_note_entry(step->hotspot, step->walker, point);
	return leave_wrapper(step);
}

static bool is_call_into(struct step *step, uint64_t pc, const struct code_blob *blob)
{
	struct code_point point;
	return find(step, pc, true, &point) && point.call_target >= blob->code &&
	       point.call_target < blob->limit;
}

// A stub has a frame of a fixed size, or a frame pointer, or has only pushed some registers.
static bool step_stub(struct step *step)
{
	const struct code_blob *blob = &step->point.blob;
	struct java_frame *here = &step->here;
	add_frame(step, step->point.key);
	if (blob->kind == BLOB_ADAPTER && step->walker->was_interrupted)
		return leave_entry(step);
	enum frame_state state = blob->kind == BLOB_DISPATCH ? FRAME_ABSENT : frame_state(step);
	if ((state != FRAME_WHOLE || (blob->frame_size && !step->walker->was_interrupted)) &&
	    try_caller(step, caller_in_state(step, state)))
		return true;
	struct java_frame by_link = caller_at(step, here->fp + 2 * WORD_SIZE);
	if (is_call_into(step, by_link.pc, blob) && try_caller(step, by_link))
		return true;
	for (size_t i = 0; i < MAX_PUSHES; i++) {
		struct java_frame caller = frameless_caller(step, here->sp + i * WORD_SIZE);
		bool is_likely = i == 0 ? step->walker->was_interrupted
					: is_call_into(step, caller.pc, blob);
		if (is_likely && try_caller(step, caller))
			return true;
	}
	return (blob->frame_size && try_caller(step, caller_in_state(step, FRAME_WHOLE))) ||
	       try_caller(step, by_link);
}

// The JVM calls into Java through this stub, which has a frame pointer.
static bool step_call_stub(struct step *step)
{
	struct java_frame caller = caller_at(step, step->here.fp + 2 * WORD_SIZE);
	return caller.sp > step->here.sp && follows_native_call(step, caller.pc) &&
	       move(step, caller);
}

static bool take_step(struct step *step)
{
	struct hotspot *hotspot = step->hotspot;
	bool is_return = !step->walker->was_interrupted;
	if (!find(step, step->here.pc, is_return, &step->point))
		return false;
	if (step->point.blob.kind == BLOB_INTERPRETER)
		return step_interpreter(step);
	if (step->point.blob.kind <= BLOB_NATIVE_WRAPPER)
		return step_compiled(step);
	if (step->here.pc == hotspot->jvm.call_stub_return)
		return step_call_stub(step);
	if (!is_return || !continuation_is_barrier(&hotspot->jvm, &step->point))
		return step_stub(step);
	// Any return may have taken a frame out of the heap since the stack was copied.
	hotspot->needs_hold = true;
	step->has_outrun_copy = step->walker->view.memory->is_changing;
	struct java_frame caller;
	return !step->has_outrun_copy &&
	       continuation_step(hotspot, step->walker, step->frames, &caller) &&
	       move_to_java_caller(step, caller);
}

bool frames_step(struct hotspot *hotspot, struct walker *walker, unwind_frame_vec *frames)
{
	struct step step = {hotspot, walker, frames};
	step.here = (struct java_frame){get_register(&step, REGISTER_PC),
					get_register(&step, REGISTER_SP),
					get_register(&step, REGISTER_FP)};
	if (take_step(&step))
		return true;
	walker->stop = step.has_outrun_copy ? UNWIND_MOVED_ON : UNWIND_INCONSISTENT;
	return false;
}
