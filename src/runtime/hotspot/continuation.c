#include "runtime/hotspot/continuation.h"

#include "runtime/hotspot/x86_64.h"

#define ENTRY_NAME "jdk.internal.vm.Continuation.enterSpecial"
#define ENTRY_FILE "jdk/internal/vm/Continuation.java"
#define FIRST_NAME "jdk.internal.vm.Continuation.enter"
#define RUN_NAME "jdk.internal.vm.Continuation.run"

// The entry's frame follows the arguments of the frame that returns to the barrier.
enum { MAX_ENTRY_WORDS = 16, MAX_ARGUMENT_WORDS = 256 };

bool continuation_is_barrier(const struct jvm *jvm, const struct code_point *point)
{
	return jvm->layout.thread_virtual.size && point->blob.kind == BLOB_ROUTINES &&
	       !point->follows_call;
}

// The heap is read later than the stack was copied. Returns the continuation that the thread runs
// now, if it is also the one that the entry's frame names, which ends at `limit`.
static uint64_t find_continuation(struct hotspot *hotspot, struct walker *walker, uint64_t limit)
{
	struct objects *objects = &hotspot->objects;
	struct java_thread *thread = java_threads_current(&hotspot->threads, &hotspot->jvm, true);
	uint64_t continuation = objects_reference(objects, java_thread_object(thread, objects),
						  FIELD_THREAD_CONTINUATION);
	hotspot->snapshot->has_read_live = true;
	uint64_t word = 0;
	for (int i = 1; word != continuation; i++)
		if (i > MAX_ENTRY_WORDS || !view_load(walker->view, x86_slot(limit, -i), &word))
			return 0;
	uint64_t mounted = java_thread_mounted(thread, objects);
	if (continuation &&
	    objects_reference(objects, mounted, FIELD_VIRTUAL_THREAD_CONTINUATION) == continuation)
		hotspot->virtual_thread = mounted;
	return continuation;
}

static bool is_named(const struct hotspot *hotspot, uint32_t key, const char *name)
{
	return key != NO_INDEX && span_is(frame_names_innermost(&hotspot->code.names, key), name);
}

void continuation_note_entry(struct hotspot *hotspot, struct walker *walker,
			     const struct code_point *point)
{
	if (is_named(hotspot, point->key, ENTRY_NAME))
		find_continuation(hotspot, walker,
				  walker->registers.values[REGISTER_SP] + point->blob.frame_size);
}

static uint32_t interpreted_key(struct hotspot *hotspot, struct walker *walker, uint64_t fp)
{
	uint64_t method, bytecode;
	return view_load(walker->view, x86_slot(fp, SLOT_METHOD), &method) &&
			       view_load(walker->view, x86_slot(fp, SLOT_BYTECODE), &bytecode)
		       ? code_cache_interpreted_key(&hotspot->code, &hotspot->jvm, method, bytecode)
		       : NO_INDEX;
}

// Only the thread knows where the entry's frame is, in a field that the tables leave out. But it
// is the first that returns to Continuation.run.
static bool find_carrier(struct hotspot *hotspot, struct walker *walker, struct java_frame *carrier)
{
	uint64_t sp = walker->registers.values[REGISTER_SP];
	for (int i = 1; i < MAX_ARGUMENT_WORDS + MAX_ENTRY_WORDS; i++) {
		struct code_point point;
		carrier->sp = x86_slot(sp, i + 1);
		if (!view_load(walker->view, x86_slot(sp, i), &carrier->pc) ||
		    !view_load(walker->view, x86_slot(sp, i - 1), &carrier->fp))
			return false;
		if (!code_cache_find(&hotspot->code, &hotspot->jvm, carrier->pc, true, &point))
			continue;
		bool is_interpreted = point.blob.kind == BLOB_INTERPRETER;
		if (is_named(hotspot,
			     is_interpreted ? interpreted_key(hotspot, walker, carrier->fp)
					    : point.key,
			     RUN_NAME))
			return true;
	}
	return false;
}

static bool is_outermost(const struct hotspot *hotspot, const struct unwind_frame *frame)
{
	if (frame->kind != FRAME_SCRIPT || frame->tag != hotspot->row)
		return false;
	const struct frame_names *names = &hotspot->code.names;
	uint32_t key = (uint32_t)frame->address;
	while (names->frames.items[key].caller != NO_INDEX)
		key = names->frames.items[key].caller;
	return is_named(hotspot, key, FIRST_NAME);
}

// Frames lie in a chunk as on a stack, but what points into it is a distance in words.
struct chunk_frame {
	uint64_t link; // Where its frame pointer is saved, below its program counter.
	uint64_t sp;
};

// Returns the frame's key or NO_INDEX, and moves on to its caller, which is at `bottom` if none.
static uint32_t step_in_chunk(struct hotspot *hotspot, struct chunk_frame *frame, uint64_t bottom)
{
	struct jvm *jvm = &hotspot->jvm;
	struct heap *heap = &jvm->heap;
	struct code_point point;
	uint64_t pc = heap_word(heap, x86_slot(frame->link, SLOT_RETURN));
	if (!code_cache_find(&hotspot->code, jvm, pc, true, &point))
		return NO_INDEX;
	if (point.blob.kind == BLOB_INTERPRETER) {
		uint64_t fp = frame->link + heap_word(heap, frame->link) * WORD_SIZE;
		uint64_t locals = fp + heap_word(heap, x86_slot(fp, SLOT_LOCALS)) * WORD_SIZE;
		uint64_t sp = fp + heap_word(heap, x86_slot(fp, SLOT_SENDER_SP)) * WORD_SIZE;
		*frame = (struct chunk_frame){fp, locals + WORD_SIZE >= bottom ? bottom : sp};
		return code_cache_interpreted_key(&hotspot->code, &hotspot->jvm,
						  heap_word(heap, x86_slot(fp, SLOT_METHOD)),
						  heap_word(heap, x86_slot(fp, SLOT_BYTECODE)));
	}
	if (point.is_deopt_handler &&
	    !code_cache_find(&hotspot->code, jvm, heap_word(heap, frame->sp + point.original_pc),
			     true, &point))
		return NO_INDEX;
	uint64_t sp = frame->sp + point.blob.frame_size;
	*frame = (struct chunk_frame){x86_slot(sp, -2), x86_slot(sp, 2) >= bottom ? bottom : sp};
	return point.blob.kind != BLOB_COMPILED || point.has_record ? point.key : NO_INDEX;
}

static bool add_chunk(struct hotspot *hotspot, uint64_t chunk, uint64_t stack_sp,
		      unwind_frame_vec *frames)
{
	struct objects *objects = &hotspot->objects;
	// The frames follow the fields, whose size the class has, with a flag in its lowest bit.
	uint64_t start =
		chunk +
		(JVM_GET(&hotspot->jvm, objects_class(objects, chunk), class_layout) & -WORD_SIZE);
	uint64_t sp = start + (uint64_t)objects_int(objects, chunk, FIELD_CHUNK_SP) * WORD_SIZE;
	uint64_t bottom =
		start + (uint64_t)objects_int(objects, chunk, FIELD_CHUNK_BOTTOM) * WORD_SIZE;
	for (struct chunk_frame frame = {x86_slot(sp, -2), sp}; frame.sp < bottom;) {
		uint32_t key = step_in_chunk(hotspot, &frame, bottom);
		if (key == NO_INDEX || frames->len >= UNWIND_MAX_DEPTH)
			return false;
		hotspot_add_frame(hotspot, key, stack_sp, frames);
	}
	return sp > start;
}

bool continuation_step(struct hotspot *hotspot, struct walker *walker, unwind_frame_vec *frames,
		       struct java_frame *carrier_out)
{
	if (!find_carrier(hotspot, walker, carrier_out))
		return false;
	struct objects *objects = &hotspot->objects;
	uint64_t sp = walker->registers.values[REGISTER_SP];
	uint64_t chunk =
		objects_reference(objects, find_continuation(hotspot, walker, carrier_out->sp),
				  FIELD_CONTINUATION_TAIL);
	for (size_t i = 0; chunk && i < UNWIND_MAX_DEPTH; i++) {
		if (!add_chunk(hotspot, chunk, sp, frames))
			return false;
		chunk = objects_reference(objects, chunk, FIELD_CHUNK_PARENT);
	}
	if (!frames->len || !is_outermost(hotspot, &vec_last(frames)))
		return false;
	struct frame_names *names = &hotspot->code.names;
	uint32_t entry = frame_names_function(names, SPAN(ENTRY_NAME), SPAN(ENTRY_FILE), 0);
	hotspot_add_frame(hotspot, frame_names_key(names, (struct named_frame){entry, 0, NO_INDEX}),
			  sp, frames);
	return true;
}
