#include "runtime/python/threads.h"

#include "base/clock.h"

// A thread can be renamed, and `threading` imported, at any time.
#define NAMING_PERIOD NANOS_PER_SECOND

// Beyond so many, most have ended, and the others are soon found again.
enum { MAX_KEPT = 1 << 14, MAX_STATES = 1 << 16 };

void python_threads_deinit(struct python_threads *threads)
{
	vec_for_each (thread, &threads->items)
		buffer_deinit(&thread->name);
	vec_deinit(&threads->items);
	number_map_deinit(&threads->by_tid);
	*threads = (struct python_threads){0};
}

struct python_thread *python_threads_get(struct python_threads *threads, struct target target)
{
	uint32_t index = number_map_get(&threads->by_tid, (uint64_t)target.tid);
	if (index != NO_INDEX)
		return &threads->items.items[index];
	if (threads->items.len == MAX_KEPT)
		python_threads_deinit(threads);
	number_map_intern(&threads->by_tid, (uint64_t)target.tid, (uint32_t)threads->items.len);
	vec_push(&threads->items, (struct python_thread){target.kind->inner_tid(target)});
	return &vec_last(&threads->items);
}

// The C library's record of a thread has its id, also after a fork, when Python's copy is stale.
static pid_t tid_of(struct python_heap *python, uint64_t pthread)
{
	enum { GLIBC_SELF = 16, GLIBC_TID = 720, MUSL_TID = 48 };
	bool is_glibc = python_word(python, pthread + GLIBC_SELF) == pthread;
	return (pid_t)heap_number(&python->heap, pthread + (is_glibc ? GLIBC_TID : MUSL_TID), 4);
}

pid_t python_state_tid(struct python_heap *python, uint64_t state)
{
	return tid_of(python, python_word(python, state + python->layout.at.thread_pthread));
}

static bool runs_python(struct python_heap *python, uint64_t state)
{
	const struct python_offsets *at = &python->layout.at;
	uint64_t frame = python_word(python, state + at->thread_frame);
	return (at->cframe_previous ? python_word(python, frame + at->cframe_frame) : frame) != 0;
}

static bool is_state_current(const struct python_thread *thread, struct python_heap *python)
{
	const struct python_offsets *at = &python->layout.at;
	return thread->state && runs_python(python, thread->state) &&
	       python_word(python, thread->state + at->thread_interpreter) == thread->interpreter &&
	       python_word(python, thread->state + at->thread_pthread) == thread->pthread &&
	       tid_of(python, thread->pthread) == thread->inner_tid;
}

// A thread can have several states: one in each interpreter, and for a moment that of a thread
// which it is starting. The one with frames counts.
bool python_thread_find_state(struct python_thread *thread, struct python_heap *python)
{
	if (is_state_current(thread, python))
		return true;
	const struct python_offsets *at = &python->layout.at;
	thread->interpreter = thread->state = thread->pthread = 0;
	size_t steps = 0;
	for (uint64_t interpreter =
		     python_word(python, python->layout.runtime + at->runtime_interpreters);
	     interpreter && steps++ < MAX_STATES;
	     interpreter = python_word(python, interpreter + at->interpreter_next)) {
		for (uint64_t state = python_word(python, interpreter + at->interpreter_threads);
		     state && steps++ < MAX_STATES;
		     state = python_word(python, state + at->thread_next)) {
			uint64_t pthread = python_word(python, state + at->thread_pthread);
			if (tid_of(python, pthread) != thread->inner_tid)
				continue;
			thread->interpreter = interpreter;
			thread->state = state;
			thread->pthread = pthread;
			if (runs_python(python, state))
				return true;
		}
	}
	return thread->state != 0;
}

// The dict's keys are the values of pthread_self(), and a number of that size is its own hash.
static uint64_t find_thread_object(struct python_heap *python, uint64_t active, uint64_t pthread)
{
	CLEANUP(vec_deinit) python_item_vec items = {0};
	python_read_dict(python, active, &items);
	vec_for_each (item, &items)
		if (item->hash == pthread)
			return item->value;
	return 0;
}

static uint64_t find_active(struct python_heap *python, uint64_t interpreter)
{
	uint64_t modules = python_word(python, interpreter + python->layout.at.interpreter_modules);
	uint64_t threading = python_dict_get(python, modules, "threading");
	return python_dict_get(python, python_module_dict(python, threading), "_active");
}

struct span python_thread_name(struct python_threads *threads, struct python_thread *thread,
			       struct python_heap *python)
{
	int64_t now = clock_monotonic();
	if (now < thread->next_naming)
		return buffer_span(&thread->name);
	// A thread that is new to us may be the first that `threading` has started.
	if (!threads->active && (now >= threads->next_search || !thread->next_naming)) {
		threads->active = find_active(python, thread->interpreter);
		threads->next_search = now + NAMING_PERIOD;
	}
	uint64_t object = find_thread_object(python, threads->active, thread->pthread);
	bool is_named =
		object &&
		python_read_text(python, python_attribute(python, object, "_name"), &thread->name);
	thread->next_naming = is_named ? now + NAMING_PERIOD : now;
	return buffer_span(&thread->name);
}

struct python_gil python_thread_gil(const struct python_thread *thread, struct python_heap *python)
{
	enum { HOLDER = 8, IS_LOCKED = 16, SIZE = 208, FREE_THREADED_PREFIX = 8 };
	const struct python_layout *layout = &python->layout;
	uint64_t gil =
		layout->at.runtime_gil
			? layout->runtime + layout->at.runtime_gil
			: python_word(python, thread->interpreter + layout->at.interpreter_gil);
	gil += layout->is_free_threaded ? FREE_THREADED_PREFIX : 0;
	bool is_locked = heap_number(&python->heap, gil + IS_LOCKED, 4) == 1;
	return (struct python_gil){gil, gil + SIZE,
				   is_locked ? python_word(python, gil + HOLDER) : 0};
}
