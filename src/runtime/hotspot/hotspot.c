#include "runtime/hotspot/hotspot.h"

#include "runtime/hotspot/frames.h"
#include "runtime/hotspot/locks.h"

// Servers name a virtual thread for each request. Later ones go by the name of their carrier.
enum { MAX_VIRTUAL_NAMES = 1000 };

static bool detect(struct elf_file *file)
{
	return vm_layout_is_in(file);
}

static void detach(void *state)
{
	struct hotspot *hotspot = state;
	code_cache_deinit(&hotspot->code);
	java_threads_deinit(&hotspot->threads);
	number_map_deinit(&hotspot->virtual_names);
	buffer_deinit(&hotspot->virtual_name);
	free(hotspot);
}

static struct error *attach(const struct runtime_image *image, void **state_out)
{
	AUTO_FREE struct hotspot *hotspot = NEW(struct hotspot);
	hotspot->row = image->row;
	hotspot->objects.jvm = &hotspot->jvm;
	heap_reset(&hotspot->jvm.heap, image->target);
	TRY(vm_layout_read(&hotspot->jvm.heap, image, &hotspot->jvm.layout));
	if (hotspot->jvm.layout.version)
		*state_out = TAKE(hotspot);
	return NULL;
}

static void begin_walk(struct hotspot *hotspot, struct snapshot *snapshot)
{
	if (hotspot->snapshot)
		return;
	hotspot->snapshot = snapshot;
	hotspot->runs_java = hotspot->needs_hold = false;
	hotspot->virtual_thread = 0;
	struct jvm *jvm = &hotspot->jvm;
	jvm->walk++;
	heap_reset(&jvm->heap, snapshot->target);
	if (jvm->call_stub_return)
		return;
	// This is set last of the three.
	jvm->call_stub_return = JVM_STATIC(jvm, call_stub_return);
	if (jvm->call_stub_return)
		jvm->code =
			(struct code_range){JVM_STATIC(jvm, code_low), JVM_STATIC(jvm, code_high)};
}

static enum unwind_step step(void *state, struct snapshot *snapshot, struct walker *walker,
			     unwind_frame_vec *frames)
{
	struct hotspot *hotspot = state;
	begin_walk(hotspot, snapshot);
	if (!code_cache_holds(&hotspot->jvm, walker->address))
		return UNWIND_STEP_NATIVE;
	hotspot->runs_java = true;
	return frames_step(hotspot, walker, frames) ? UNWIND_STEP_MOVED : UNWIND_STEP_ENDED;
}

static struct span virtual_name(struct hotspot *hotspot)
{
	hotspot->virtual_name.len = 0;
	java_thread_read_name(&hotspot->objects, hotspot->virtual_thread, &hotspot->virtual_name);
	struct span name = buffer_span(&hotspot->virtual_name);
	uint64_t hash = hash_bytes(name.data, name.len);
	if (hotspot->virtual_names.count < MAX_VIRTUAL_NAMES)
		number_map_intern(&hotspot->virtual_names, hash, 0);
	return number_map_get(&hotspot->virtual_names, hash) == NO_INDEX ? SPAN("") : name;
}

static void walk(void *state, struct snapshot *snapshot, struct stack *stack)
{
	struct hotspot *hotspot = state;
	begin_walk(hotspot, snapshot);
	stack->needs_hold |= hotspot->needs_hold;
	struct java_thread *thread =
		java_threads_current(&hotspot->threads, &hotspot->jvm, hotspot->runs_java);
	java_thread_read_name(&hotspot->objects, java_thread_object(thread, &hotspot->objects),
			      &thread->name);
	struct span name = virtual_name(hotspot);
	if (name.len || thread->name.len)
		stack->thread_name = name.len ? name : buffer_span(&thread->name);
	hotspot->snapshot = NULL;
}

static void name_frame(void *state, uint64_t key, script_line_vec *lines)
{
	struct hotspot *hotspot = state;
	frame_names_lines(&hotspot->code.names, (uint32_t)key, lines);
}

static bool find_lock(void *state, struct target target, UNUSED uint64_t futex, struct buffer *name,
		      struct runtime_lock *lock_out)
{
	struct hotspot *hotspot = state;
	heap_reset(&hotspot->jvm.heap, target);
	const struct java_thread *thread =
		java_threads_current(&hotspot->threads, &hotspot->jvm, false);
	return thread->address &&
	       java_locks_find(&hotspot->objects, &hotspot->threads, thread, name, lock_out);
}

const struct runtime hotspot_runtime = {
	.name = "Java",
	.detect = detect,
	.attach = attach,
	.detach = detach,
	.step = step,
	.walk = walk,
	.name_frame = name_frame,
	.find_lock = find_lock,
};
