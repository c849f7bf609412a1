#include "runtime/python/gil.h"

bool python_gil_find_lock(const struct python_thread *thread, struct python_heap *python,
			  uint64_t futex, struct buffer *name, struct runtime_lock *lock_out)
{
	struct python_gil gil = python_thread_gil(thread, python);
	if (futex < gil.start || futex >= gil.limit)
		return false;
	buffer_add_string(name, "GIL");
	*lock_out = (struct runtime_lock){gil.start, .records_owner = true, .is_retried = true};
	// Its holder can wait there too, for the mutex that guards it.
	if (gil.holder && gil.holder != thread->state)
		lock_out->owner = python_state_tid(python, gil.holder);
	return true;
}
