#include "sampler/cpu_totals.h"

#include <unistd.h>

#include "base/clock.h"
#include "sampler/observe.h"

// A target's count of its children is lost with it, so it is read now and then.
enum { TICKS_PER_CHILDREN_READ = 8 };

// Returns false once the process has been waited for itself.
static bool read_children(struct recorder *recorder, struct process *process, bool predates)
{
	int64_t used;
	if (!recorder->settings->follows_children || !proc_children_time(process->pid, &used))
		return false;
	recorder->processes.children_unplaced += predates ? 0 : used - process->children_clock;
	process->children_clock = used;
	return true;
}

void cpu_totals_read(struct recorder *recorder, struct process *process)
{
	clockid_t clock;
	struct timespec used;
	if (recorder->settings->mode != SAMPLER_CPU ||
	    clock_getcpuclockid(process->pid, &clock) != 0 || clock_gettime(clock, &used) != 0)
		return;
	bool is_first = !process->cpu_clock;
	process->cpu_clock = used.tv_sec * NANOS_PER_SECOND + used.tv_nsec;
	if (is_first)
		process->met_at = recorder->clock.previous.time;
	bool predates = is_first && observe_predates_recording(recorder, process->cpu_clock);
	if (predates)
		process->cpu_counted = process->cpu_clock;
	if (predates ||
	    (process_is_target(process) && recorder->clock.now.tick % TICKS_PER_CHILDREN_READ == 0))
		read_children(recorder, process, predates);
}

static void place(struct recorder *recorder, struct sample_labels labels, int64_t from,
		  int64_t nanos)
{
	labels.tid = labels.pid;
	labels.thread = labels.process;
	sink_add(&recorder->sink, NULL,
		 stack_table_open_marked(&recorder->sink.stacks, STACK_MISSED, &labels),
		 (struct weight){0, nanos, from, recorder->clock.now.time});
}

void cpu_totals_end_process(struct recorder *recorder, struct process *process, bool has_ended)
{
	if (recorder->settings->mode != SAMPLER_CPU)
		return;
	int64_t missed = process->cpu_clock - process->cpu_counted;
	if (missed >= recorder->clock.period) {
		struct sample_labels labels = {.pid = process->pid,
					       .process = process->name,
					       .command = process->command.label};
		place(recorder, labels, process->met_at, missed);
		process->cpu_counted += missed;
	}
	bool is_gone = has_ended || !read_children(recorder, process, false);
	// Its parent's count takes in all of its time, even what has been placed already.
	if (is_gone && !process_is_target(process))
		recorder->processes.children_unplaced -=
			process->cpu_counted + process->children_clock;
}

void cpu_totals_end(struct recorder *recorder)
{
	// The counts of user and system time are each rounded down to a tick of this clock.
	if (recorder->processes.children_unplaced <= 2 * NANOS_PER_SECOND / sysconf(_SC_CLK_TCK))
		return;
	struct sample_labels labels = {
		.pid = recorder->settings->pid,
		.process = profile_intern(sink_profile(&recorder->sink), SPAN("[children]"))};
	place(recorder, labels, 0, recorder->processes.children_unplaced);
}
