#include "sampler/left_out.h"

#include <unistd.h>

#define CHECK_PERIOD NANOS_PER_SECOND

static bool has_children(const struct process *process, const struct thread *thread)
{
	CLEANUP(task_deinit) struct task task;
	task_init(&task, thread->id.task.tid, process->task_folder, 0);
	CLEANUP(vec_deinit) pid_vec children = {0};
	task_read_children(&task, &children);
	vec_for_each (child, &children)
		if (*child != getpid() && proc_is_alive(*child))
			return true;
	return false;
}

void left_out_check(struct recorder *recorder, bool is_due)
{
	struct left_out *left_out = &recorder->left_out;
	int64_t now = recorder->clock.now.time, last = left_out->checked_at;
	if (!recorder->settings->hints_at_children || left_out->has_children ||
	    (!is_due && now - last < CHECK_PERIOD))
		return;
	left_out->checked_at = now;
	const struct process *process =
		process_set_find(&recorder->processes, recorder->settings->pid);
	int64_t children_clock;
	if (!process || !proc_children_time(process->pid, &children_clock))
		return;
	// Brief ones show in the count of their CPU time.
	left_out->has_children =
		recorder->clock.now.tick && children_clock > left_out->children_clock;
	left_out->children_clock = children_clock;
	// Only a thread that has run can have started one.
	vec_for_each (thread, &process->threads)
		if (!left_out->has_children && (*thread)->account.quiet_from >= last)
			left_out->has_children = has_children(process, *thread);
}
