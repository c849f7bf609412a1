#include "sampler/unstopped.h"

enum { TRIES = 3 };

static bool is_on_our_cpu(struct task *task)
{
	struct task_usage usage;
	return task_read_usage(task, &usage) && usage.cpu == sched_getcpu();
}

// A thread that is only being watched may yet be stopped, and give more than a part.
static bool is_usable(const struct stack *stack, const struct thread *thread)
{
	return stack->frames.len && stack->frames.items[0].kind == FRAME_SCRIPT &&
	       (stack->stop == UNWIND_COMPLETE || thread->capture.long_calls.are_made);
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
	for (int i = 0; i < TRIES; i++) {
		struct task_call call;
		struct task_times before, after;
		if (!task_read_times(task, &before) || task_read_state(task, &call) != TASK_RUNNING)
			return false;
		snapshot_init(recorder->snapshot, target, &(struct registers){0}, 0);
		recorder->snapshot->memory.is_changing = !is_on_our_cpu(task);
		stack_reader_read_mapped(reader, recorder->snapshot, &recorder->stack);
		if (is_usable(&recorder->stack, thread) && task_read_times(task, &after) &&
		    after.slices == before.slices)
			return true;
	}
	return false;
}
