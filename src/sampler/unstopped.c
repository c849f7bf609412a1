#include "sampler/unstopped.h"

static bool is_on_our_cpu(struct task *task)
{
	struct task_usage usage;
	return task_read_usage(task, &usage) && usage.cpu == sched_getcpu();
}

bool unstopped_read(struct recorder *recorder, struct thread *thread, int64_t deadline)
{
	struct task *task = &thread->id.task;
	struct stack_reader *reader = &thread->id.process->reader;
	struct target target = live_target(task->tid);
	if (recorder->settings->kernel || !stack_reader_needs_no_registers(reader, target))
		return false;

	CLEANUP(preemption_end) struct preemption preemption = {0};
	capture_take_cpu(&recorder->capture, &thread->capture, deadline, &preemption);
	struct task_call call;
	struct task_times before, after;
	if (!task_read_times(task, &before) || task_read_state(task, &call) != TASK_RUNNING)
		return false;
	snapshot_init(recorder->snapshot, target, &(struct registers){0}, 0);
	recorder->snapshot->memory.is_changing = !is_on_our_cpu(task);
	stack_reader_read_mapped(reader, recorder->snapshot, &recorder->stack);
	return recorder->stack.frames.len && task_read_times(task, &after) &&
	       after.slices == before.slices;
}
