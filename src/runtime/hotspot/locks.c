#include "runtime/hotspot/locks.h"

// A monitor's owner is a JavaThread, or from Java 24 a thread's id. But a thread that took the lock
// before it was contended does not know of the monitor: the owner is then a place in that thread's
// stack, or this mark, with the object on that thread's lock stack.
enum { ANONYMOUS_OWNER = 1, LOCK_STACK_SIZE = 8 };

struct owner_search {
	struct objects *objects;
	uint64_t owner, object;
	uint64_t stack_place;
};

static bool is_on_lock_stack(struct objects *objects, uint64_t thread, uint64_t object)
{
	struct jvm *jvm = objects->jvm;
	uint64_t stack = thread + jvm->layout.thread_lock_stack.at;
	uint64_t first = stack + jvm->layout.lock_stack_base.at;
	uint64_t end = thread + JVM_GET(jvm, stack, lock_stack_top);
	for (uint64_t at = first; at < MIN(end, first + LOCK_STACK_SIZE * WORD_SIZE);
	     at += WORD_SIZE)
		// Unlike those in the heap, these pointers have no colour.
		if (heap_word(&jvm->heap, at) == object || objects_root(objects, at) == object)
			return true;
	return false;
}

static bool is_owner(void *context, uint64_t thread)
{
	const struct owner_search *search = context;
	struct jvm *jvm = search->objects->jvm;
	if (search->stack_place)
		return thread == search->stack_place ||
		       JVM_GET(jvm, thread, thread_stack_base) - search->stack_place - 1 <
			       JVM_GET(jvm, thread, thread_stack_size);
	if (search->owner == ANONYMOUS_OWNER)
		return jvm->layout.thread_lock_stack.size &&
		       is_on_lock_stack(search->objects, thread, search->object);
	return JVM_GET(jvm, thread, thread_owner_id) == search->owner;
}

static uint64_t monitor_object(struct objects *objects, uint64_t monitor)
{
	struct jvm *jvm = objects->jvm;
	// From Java 16 on the field is a handle.
	return objects_root(objects, jvm->layout.version >= 16
					     ? JVM_GET(jvm, monitor, monitor_object)
					     : monitor + jvm->layout.monitor_object.at);
}

static pid_t monitor_owner(struct objects *objects, struct java_threads *threads, uint64_t monitor)
{
	struct jvm *jvm = objects->jvm;
	struct owner_search search = {objects, JVM_GET(jvm, monitor, monitor_owner),
				      monitor_object(objects, monitor)};
	if (!search.owner || !search.object)
		return 0;
	if (search.owner == ANONYMOUS_OWNER)
		search.stack_place = JVM_GET(jvm, monitor, monitor_stack_locker);
	else if (!jvm->layout.thread_owner_id.size)
		search.stack_place = search.owner;
	return java_threads_find_owner(threads, jvm, hash_mix(search.owner, monitor), is_owner,
				       &search);
}

// A virtual thread has an id only while it has a carrier.
static pid_t synchronizer_owner(struct objects *objects, uint64_t synchronizer)
{
	uint64_t owner = objects_reference(objects, synchronizer, FIELD_SYNCHRONIZER_OWNER);
	uint64_t carrier = objects_reference(objects, owner, FIELD_VIRTUAL_THREAD_CARRIER);
	uint64_t object = carrier ? carrier : owner;
	struct java_thread thread = {.address = objects_long(objects, object, FIELD_THREAD_NATIVE)};
	return object && java_thread_object(&thread, objects)
		       ? java_thread_tid(objects->jvm, thread.address)
		       : 0;
}

static bool add_class_name(struct objects *objects, uint64_t object, struct buffer *name)
{
	struct jvm *jvm = objects->jvm;
	if (!object ||
	    !jvm_add_symbol(jvm, JVM_GET(jvm, objects_class(objects, object), class_name), name))
		return false;
	for (size_t i = 0; i < name->len; i++)
		if (name->data[i] == '/')
			name->data[i] = '.';
	return true;
}

bool java_locks_find(struct objects *objects, struct java_threads *threads,
		     const struct java_thread *thread, struct buffer *name,
		     struct runtime_lock *lock_out)
{
	struct jvm *jvm = objects->jvm;
	uint64_t wanted = JVM_GET(jvm, thread->address, thread_pending_monitor);
	uint64_t monitor = wanted ? wanted : JVM_GET(jvm, thread->address, thread_waiting_monitor);
	if (monitor) {
		// Object.wait() waits for a signal, which anybody may give.
		*lock_out = (struct runtime_lock){monitor, .records_owner = wanted,
						  .is_retried = wanted};
		if (wanted)
			lock_out->owner = monitor_owner(objects, threads, monitor);
		return add_class_name(objects, monitor_object(objects, monitor), name);
	}
	uint64_t mounted = java_thread_mounted(thread, objects);
	uint64_t blocker =
		objects_reference(objects, mounted ? mounted : java_thread_object(thread, objects),
				  FIELD_THREAD_BLOCKER);
	*lock_out = (struct runtime_lock){
		blocker, .records_owner = objects_has(objects, blocker, FIELD_SYNCHRONIZER_OWNER)};
	if (lock_out->records_owner)
		lock_out->owner = synchronizer_owner(objects, blocker);
	return add_class_name(objects, blocker, name);
}
