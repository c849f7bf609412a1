#include "sampler/thread_labels.h"

void thread_labels_set_name(struct recorder *recorder, struct thread *thread, struct span name)
{
	thread->id.name = profile_intern(recorder->sink.stacks.builder.profile,
					 name.len ? name : SPAN("[unnamed]"));
	struct process *process = thread->id.process;
	bool is_renamed = thread->id.task.tid == process->pid && process->name != thread->id.name;
	if (is_renamed)
		process->name = thread->id.name;
	process->is_renamed |= is_renamed;
	if (!process->is_young || !thread->id.shares_ids)
		command_label_update(&process->command, process->pid, recorder->clock.now.tick,
				     is_renamed, sink_profile(&recorder->sink));
}

bool thread_labels_read_name(struct recorder *recorder, struct thread *thread)
{
	char room[TASK_NAME_SIZE];
	struct span name;
	str_id old = thread->id.name;
	if (task_read_name(&thread->id.task, room, &name) || !old)
		thread_labels_set_name(recorder, thread, name);
	thread->id.named_at = recorder->clock.now.time;
	return thread->id.name != old;
}

// `call` is NULL for a running thread.
static struct sample_labels labels_for(const struct thread *thread, const struct task_call *call)
{
	bool has_ids = !thread->id.is_young || !thread->id.shares_ids;
	return (struct sample_labels){
		.pid = has_ids || !thread->id.process->is_young ? thread->id.process->pid : 0,
		.tid = has_ids ? thread->id.task.tid : 0,
		.process = thread->id.process->name ? thread->id.process->name : thread->id.name,
		.thread = thread->id.runtime_name ? thread->id.runtime_name : thread->id.name,
		.command = thread->id.process->command.label,
		.unit = thread->id.process->unit,
		.container = thread->id.process->container,
		.is_blocked = call != NULL,
		.syscall = call ? call->syscall : NO_SYSCALL,
	};
}

struct stack_ref thread_labels_open_marked(struct recorder *recorder, struct thread *thread,
					   unsigned outcome, const struct task_call *call)
{
	struct sample_labels labels = labels_for(thread, call);
	return stack_table_open_marked(&recorder->sink.stacks, outcome, &labels);
}

struct stack_ref thread_labels_open_unwound(struct recorder *recorder, struct thread *thread,
					    const struct snapshot *snapshot,
					    const struct task_call *call)
{
	enum unwind_stop stop = recorder->stack.stop;
	if (!thread->id.is_young) // Else we are told of each new name.
		thread_labels_read_name(recorder, thread);
	if (recorder->stack.thread_name.len)
		thread->id.runtime_name = profile_intern(recorder->sink.stacks.builder.profile,
							 recorder->stack.thread_name);
	struct sample_labels labels = labels_for(thread, call);
	if (!recorder_is_cpu_mode(recorder))
		goroutine_labels_apply(&thread->id.process->goroutines.labels,
				       recorder->sink.stacks.builder.profile, &recorder->stack,
				       &labels);
	// The registers are still those of the old program, whose code and stack are gone.
	bool is_in_exec = stop == UNWIND_OUTSIDE_CODE && !snapshot->memory.bytes.len &&
			  recorder->stack.frames.len == 1;
	return stack_table_open(&recorder->sink.stacks, &thread->id.process->reader,
				&recorder->stack, is_in_exec ? STACK_IN_EXEC : stop, &labels);
}
