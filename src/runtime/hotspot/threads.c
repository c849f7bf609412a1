#include "runtime/hotspot/threads.h"

enum { MAX_THREADS = 1 << 16, MAX_NAME_LENGTH = 1024 };
enum { NEWEST_THREADS = 16 };

static void forget_list(struct java_threads *threads)
{
	number_map_deinit(&threads->listed);
	threads->listed = (struct number_map){0};
	vec_deinit(&threads->addresses);
}

void java_threads_deinit(struct java_threads *threads)
{
	vec_for_each (thread, &threads->known)
		buffer_deinit(&thread->name);
	vec_deinit(&threads->known);
	number_map_deinit(&threads->by_tid);
	forget_list(threads);
	*threads = (struct java_threads){0};
}

static pid_t tid_of(struct jvm *jvm, uint64_t thread)
{
	return (pid_t)JVM_GET(jvm, JVM_GET(jvm, thread, thread_os), os_tid);
}

// The JVM lists its threads in an array, or until Java 12 in a chain. Both are read newest first.
struct listing {
	uint64_t array, left, next;
};

static struct listing start_listing(struct jvm *jvm)
{
	uint64_t list = JVM_STATIC(jvm, thread_list);
	uint64_t count = list ? JVM_GET(jvm, list, list_length) : MAX_THREADS;
	return (struct listing){JVM_GET(jvm, list, list_threads), MIN(count, MAX_THREADS),
				JVM_STATIC(jvm, first_thread)};
}

static uint64_t next_listed(struct jvm *jvm, struct listing *listing)
{
	if (!listing->left)
		return 0;
	listing->left--;
	if (listing->array)
		return heap_word(&jvm->heap, listing->array + listing->left * WORD_SIZE);
	uint64_t thread = listing->next;
	listing->next = JVM_GET(jvm, thread, next_thread);
	return thread;
}

static bool is_alive_as(struct jvm *jvm, uint64_t thread, pid_t tid)
{
	return tid_of(jvm, thread) == tid &&
	       JVM_GET(jvm, thread, thread_terminated) == jvm->layout.not_terminated.at;
}

static uint64_t look_up(struct java_threads *threads, pid_t tid)
{
	uint32_t index = number_map_get(&threads->listed, (uint32_t)tid);
	return index == NO_INDEX ? 0 : threads->addresses.items[index];
}

// One pass over the list serves all the threads that it has. A thread that starts later is near
// its head.
static uint64_t search(struct java_threads *threads, struct jvm *jvm, pid_t tid)
{
	uint64_t thread = look_up(threads, tid);
	if (thread && is_alive_as(jvm, thread, tid))
		return thread;
	struct listing listing = start_listing(jvm);
	for (size_t i = 0; i < NEWEST_THREADS && (thread = next_listed(jvm, &listing)); i++)
		if (tid_of(jvm, thread) == tid)
			return thread;
	forget_list(threads);
	while ((thread = next_listed(jvm, &listing))) {
		number_map_intern(&threads->listed, (uint32_t)tid_of(jvm, thread),
				  (uint32_t)threads->addresses.len);
		vec_push(&threads->addresses, thread);
	}
	return look_up(threads, tid);
}

struct java_thread *java_threads_current(struct java_threads *threads, struct jvm *jvm,
					 bool runs_java)
{
	if (threads->known.len >= MAX_THREADS)
		java_threads_deinit(threads);
	struct target target = jvm->heap.target;
	uint32_t index = number_map_intern(&threads->by_tid, (uint32_t)target.tid,
					   (uint32_t)threads->known.len);
	if (index == threads->known.len)
		vec_push(&threads->known, (struct java_thread){0});
	struct java_thread *thread = &threads->known.items[index];
	if (thread->address && is_alive_as(jvm, thread->address, thread->inner_tid))
		return thread;
	// A native thread can join the JVM at any time. It is sought ever more seldom.
	thread->address = 0;
	thread->misses++;
	if (runs_java || (thread->misses & (thread->misses - 1)) == 0) {
		thread->inner_tid = target.kind->inner_tid(target);
		thread->address = search(threads, jvm, thread->inner_tid);
	}
	if (thread->address)
		thread->misses = 0;
	return thread;
}

pid_t java_thread_tid(struct jvm *jvm, uint64_t thread)
{
	pid_t tid = tid_of(jvm, thread);
	return is_alive_as(jvm, thread, tid) ? tid : 0;
}

pid_t java_threads_find_owner(struct java_threads *threads, struct jvm *jvm, uint64_t hash,
			      bool (*is_owner)(void *context, uint64_t thread), void *context)
{
	uint64_t *thread = &threads->owners[hash % ARRAY_LEN(threads->owners)];
	if (!*thread || !java_thread_tid(jvm, *thread) || !is_owner(context, *thread)) {
		struct listing listing = start_listing(jvm);
		do
			*thread = next_listed(jvm, &listing);
		while (*thread && !is_owner(context, *thread));
	}
	return java_thread_tid(jvm, *thread);
}

uint64_t java_thread_object(const struct java_thread *thread, struct objects *objects)
{
	struct jvm *jvm = objects->jvm;
	if (!thread->address)
		return 0;
	// From Java 16 on the field is a handle: it says where the pointer is.
	return objects_root(objects, jvm->layout.version >= 16
					     ? JVM_GET(jvm, thread->address, thread_object)
					     : thread->address + jvm->layout.thread_object.at);
}

uint64_t java_thread_mounted(const struct java_thread *thread, struct objects *objects)
{
	uint64_t object =
		objects_root(objects, JVM_GET(objects->jvm, thread->address, thread_virtual));
	return object == java_thread_object(thread, objects) ? 0 : object;
}

void java_thread_read_name(struct objects *objects, uint64_t object, struct buffer *name)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	if (!objects_add_string(objects, objects_reference(objects, object, FIELD_THREAD_NAME),
				MAX_NAME_LENGTH, &text))
		return;
	name->len = 0;
	buffer_add(name, buffer_span(&text));
}
