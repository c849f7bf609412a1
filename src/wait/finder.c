#include "wait/finder.h"

#include <inttypes.h>

#include "base/hash.h"
#include "wait/files.h"
#include "wait/futex.h"
#include "wait/process_tree.h"
#include "wait/symbols.h"
#include "wait/thread_ids.h"

struct wait_finder {
	struct thread_ids ids;
	struct wait_symbols symbols;
	struct openers openers;
	struct buffer name, scratch;
};

struct wait_finder *wait_finder_create(void)
{
	return NEW(struct wait_finder);
}

void wait_finder_destroy(struct wait_finder *finder)
{
	if (!finder)
		return;
	wait_symbols_deinit(&finder->symbols);
	openers_deinit(&finder->openers);
	buffer_deinit(&finder->name);
	buffer_deinit(&finder->scratch);
	free(finder);
}

void wait_finder_forget_files(struct wait_finder *finder)
{
	wait_symbols_deinit(&finder->symbols);
	finder->symbols = (struct wait_symbols){0};
}

static uint64_t hash_name(const struct buffer *name)
{
	return hash_bytes(buffer_span(name).data, name->len);
}

static bool ask_runtime(struct waiter waiter, uint32_t row, struct futex_wait futex,
			struct buffer *name, struct runtime_lock *lock_out)
{
	const struct attached_runtime *attached = &waiter.reader->runtimes[row];
	name->len = 0;
	*lock_out = (struct runtime_lock){0};
	return attached->runtime && attached->runtime->find_lock &&
	       attached->runtime->find_lock(attached->state, waiter.target, futex.address, name,
					    lock_out);
}

static struct holder owner_of(struct wait_finder *finder, struct waiter waiter,
			      struct futex_lock lock)
{
	return (struct holder){thread_ids_find(&finder->ids, waiter, lock.owner,
					       lock.is_shared ? lock.address : 0)};
}

static bool find_runtime_wait(struct wait_finder *finder, struct waiter waiter,
			      struct futex_wait futex, struct wait *wait)
{
	struct runtime_lock lock;
	for (uint32_t row = 0; row < RUNTIME_MAX_ROWS; row++) {
		if (!ask_runtime(waiter, row, futex, &finder->name, &lock))
			continue;
		wait->kind = lock.records_owner ? WAIT_RUNTIME : WAIT_UNOWNED;
		wait->holder.tid = thread_ids_find(&finder->ids, waiter, lock.owner, 0);
		wait->id = lock.address;
		wait->has_timeout &= !lock.is_retried;
		wait->runtime_row = row;
		wait->name_hash = hash_name(&finder->name);
		return true;
	}
	finder->name.len = 0;
	return false;
}

static void find_futex_wait(struct wait_finder *finder, struct waiter waiter,
			    struct futex_wait futex, const struct stack *stack, struct wait *wait)
{
	wait->has_timeout = futex.has_timeout;
	if (find_runtime_wait(finder, waiter, futex, wait))
		return;
	const struct code_map *code = &waiter.reader->code;
	struct futex_lock lock = futex_read_lock(
		waiter.target, futex, wait_symbols_is_in_libc(&finder->symbols, code, stack));
	wait->kind = lock.kind;
	wait->holder = owner_of(finder, waiter, lock);
	wait->id = lock.address;
	if (lock.kind == WAIT_JOIN) {
		buffer_add_string(&finder->name, "pthread_join");
	} else if (!wait_symbols_add_variable(&finder->symbols, code, lock.address,
					      &finder->name)) {
		buffer_printf(&finder->name, "0x%" PRIx64, lock.address);
		wait->has_passing_name = true;
	}
}

static void find_system_wait(struct wait_finder *finder, struct waiter waiter, struct wait *wait)
{
	const struct task_call *call = &wait->call;
	struct open_file file;
	if (process_tree_is_child_wait(call)) {
		// A process ends when its main thread returns, so that is who is waited for.
		wait->holder.tid = process_tree_awaited_child(waiter.target, call);
		wait->kind = WAIT_CHILD;
		buffer_add_string(&finder->name, "waitpid");
	} else if ((wait->kind = files_find_wait(waiter.target, call, &file)) != WAIT_NONE) {
		wait->holder = wait_find_holder(finder, waiter, wait);
		wait->has_passing_name = true;
		waiter.target.kind->system->read_path(waiter.target, (int)call->arguments[0],
						      &finder->name);
	}
	// Who is in the way depends on just what it asks for.
	wait->id = (uint64_t)waiter.target.tid;
	if (!finder->name.len)
		*wait = (struct wait){0};
	else if (!wait->holder.tid && wait->kind != WAIT_FILE_LOCK)
		wait->kind = WAIT_UNOWNED;
}

struct span wait_find(struct wait_finder *finder, struct waiter waiter,
		      const struct task_call *call, const struct stack *stack,
		      struct wait *wait_out)
{
	*wait_out = (struct wait){.call = *call};
	finder->name.len = 0;
	struct futex_wait futex;
	if (futex_decode(call, &futex))
		find_futex_wait(finder, waiter, futex, stack, wait_out);
	else if (waiter.target.kind->system)
		find_system_wait(finder, waiter, wait_out);
	return buffer_span(&finder->name);
}

struct holder wait_find_holder(struct wait_finder *finder, struct waiter waiter,
			       const struct wait *wait)
{
	struct target target = waiter.target;
	struct futex_wait futex;
	futex_decode(&wait->call, &futex);
	switch (wait->kind) {
	case WAIT_MUTEX:
	case WAIT_PI_FUTEX:
	case WAIT_RWLOCK: {
		struct futex_lock lock = futex_read_lock(target, futex, true);
		return lock.kind == wait->kind ? owner_of(finder, waiter, lock)
					       : (struct holder){0};
	}
	case WAIT_RUNTIME: {
		struct runtime_lock lock;
		bool is_same =
			ask_runtime(waiter, wait->runtime_row, futex, &finder->scratch, &lock) &&
			hash_name(&finder->scratch) == wait->name_hash;
		return (struct holder){
			thread_ids_find(&finder->ids, waiter, is_same ? lock.owner : 0, 0)};
	}
	case WAIT_FILE_LOCK:
		return process_tree_holder(
			target, files_find_locker(&finder->openers, target, &wait->call));
	case WAIT_PIPE:
		return process_tree_holder(
			target, files_find_far_end(&finder->openers, target, &wait->call));
	default:
		return wait->holder;
	}
}

struct span wait_name_holder(struct wait_finder *finder, struct target target, struct holder holder)
{
	finder->scratch.len = 0;
	if (target.kind->system && holder.tid)
		target.kind->system->read_name(target_through(target, holder.tid),
					       &finder->scratch);
	return buffer_span(&finder->scratch);
}
