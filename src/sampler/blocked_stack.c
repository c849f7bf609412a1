#include "sampler/blocked_stack.h"

#include "sampler/thread_labels.h"
#include "sampler/thread_times.h"
#include "sampler/waits.h"

enum { BLOCKED_READ_TRIES = 6 };

// Returns whether the thread slept all through the reading. A stack that it was found asleep in
// before is believed even if not.
static bool try_blocked_stack(struct recorder *recorder, struct thread *thread,
			      const struct task_call *call)
{
	struct time_account *account = &thread->account;
	struct snapshot *snapshot = recorder->snapshot;
	snapshot_take(snapshot, live_target(thread->id.task.tid), &call->registers,
		      account->copy_size);
	if (recorder->settings->kernel)
		kernel_stack_read(&snapshot->kernel, thread->id.task.tid);
	bool has_moved = thread_times_read(recorder, thread);
	stack_reader_read(&thread->id.process->reader, snapshot, &recorder->stack);
	bool is_whole = recorder->stack.stop == UNWIND_COMPLETE;
	if (snapshot->has_outgrown_copy && is_whole)
		account->copy_size = MIN(2 * account->copy_size, SNAPSHOT_MAX_COPY);
	if (has_moved || snapshot->has_read_live || !is_whole)
		has_moved |= thread_times_read(recorder, thread);
	account->was_overtaken |= has_moved;
	account->blocked = thread_labels_open_unwound(recorder, thread, snapshot, call);
	return !has_moved || known_sleeps_has_stack(&account->sleeps, account->blocked);
}

// Whether the thread is seen to sleep in the same place again.
static bool sleeps_again(struct recorder *recorder, struct thread *thread,
			 const struct task_call *call)
{
	struct task_call again;
	thread_times_read(recorder, thread);
	return task_read_state(&thread->id.task, &again) == TASK_BLOCKED &&
	       again.syscall == call->syscall &&
	       again.registers.values[REGISTER_SP] == call->registers.values[REGISTER_SP] &&
	       again.registers.values[REGISTER_PC] == call->registers.values[REGISTER_PC];
}

// A thread that wakes meanwhile was blocked all the same, or brief sleeps would count as running.
void blocked_stack_read(struct recorder *recorder, struct thread *thread,
			const struct task_call *call)
{
	struct time_account *account = &thread->account;
	bool is_read = try_blocked_stack(recorder, thread, call);
	for (int i = 0; !is_read && !thread->id.is_gone && i < BLOCKED_READ_TRIES; i++)
		is_read = sleeps_again(recorder, thread, call) &&
			  try_blocked_stack(recorder, thread, call);
	if (!is_read) { // The registers alone are sure.
		snapshot_init(recorder->snapshot, live_target(thread->id.task.tid),
			      &call->registers, 0);
		recorder->snapshot->memory.is_changing = true;
		stack_reader_read_mapped(&thread->id.process->reader, recorder->snapshot,
					 &recorder->stack);
		account->blocked =
			thread_labels_open_unwound(recorder, thread, recorder->snapshot, call);
	}
	known_sleeps_add(&account->sleeps, call,
			 is_read ? account->blocked : (struct stack_ref){0});
	waits_find(recorder, thread, call);
}
