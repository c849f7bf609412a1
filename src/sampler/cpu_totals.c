#include "sampler/cpu_totals.h"

#include <unistd.h>

#include "base/clock.h"
#include "sampler/thread_times.h"

// A target's count of its children is lost with it, so it is read now and then.
enum { TICKS_PER_CHILDREN_READ = 8 };

// Returns false once the process has been waited for itself.
static bool read_children(struct recorder *recorder, struct process *process, bool predates)
{
	int64_t used;
	if (!recorder->settings->follows_children || recorder->settings->filter ||
	    !proc_children_time(process->pid, &used))
		return false;
	recorder->processes.children_unplaced += predates ? 0 : used - process->children_clock;
	process->children_clock = used;
	return true;
}

bool cpu_totals_read(struct recorder *recorder, struct process *process)
{
	bool is_first = !process->cpu_clock;
	if (recorder->settings->mode != SAMPLER_CPU)
		return true;
	if (!proc_cpu_time(process->pid, &process->cpu_clock))
		return false;
	if (is_first)
		process->met_at = recorder->clock.previous.time;
	bool predates =
		is_first && thread_times_predate_recording(recorder, process, process->cpu_clock);
	if (predates)
		process->cpu_counted = process->cpu_clock;
	if (predates ||
	    (process_is_target(process) && recorder->clock.now.tick % TICKS_PER_CHILDREN_READ == 0))
		read_children(recorder, process, predates);
	return true;
}

static struct sample_labels labels_of_process(const struct process *process)
{
	return (struct sample_labels){.pid = process->pid,
				      .process = process->name,
				      .command = process->command.label,
				      .unit = process->unit,
				      .container = process->container};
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

static void place_missed(struct recorder *recorder, struct process *process)
{
	int64_t missed = process->cpu_clock - process->cpu_counted;
	if (missed < recorder->clock.period)
		return;
	place(recorder, labels_of_process(process), process->met_at, missed);
	process->cpu_counted += missed;
	process->cpu_uncounted = 0;
}

static void note_in_table(struct recorder *recorder, const struct process *process)
{
	struct listed_process *entry =
		process_table_intern(&recorder->table, process->pid, recorder->clock.now.time);
	entry->accounted = process->cpu_counted;
	// Once it has been waited for, its parent's count holds its time too.
	entry->is_gone |= !proc_cpu_time(process->pid, &entry->cpu_clock);
	if (entry->parent)
		return;
	entry->choice = CHOICE_FOLLOWED; // An inherited event has brought it in.
	process_table_set_parent(&recorder->table, entry, process->parent);
}

void cpu_totals_end_process(struct recorder *recorder, struct process *process, bool has_ended)
{
	if (recorder->settings->mode != SAMPLER_CPU)
		return;
	place_missed(recorder, process);
	if (recorder->settings->filter) {
		note_in_table(recorder, process);
		return;
	}
	bool is_gone = has_ended || !read_children(recorder, process, false);
	// Its parent's count takes in all of its time, even what has been placed already.
	if (is_gone && !process_is_target(process))
		recorder->processes.children_unplaced -=
			process->cpu_counted + process->children_clock;
}

void cpu_totals_place_children(struct recorder *recorder, pid_t parent, int64_t from, int64_t nanos)
{
	const struct process *process = process_set_find(&recorder->processes, parent);
	struct sample_labels labels = {
		.pid = parent,
		.process = profile_intern(sink_profile(&recorder->sink), SPAN("[children]")),
		.unit = process ? process->unit : 0,
		.container = process ? process->container : 0,
	};
	place(recorder, labels, from, nanos);
}

// The counts of user and system time are each rounded down to a tick of this clock.
int64_t cpu_totals_rounding(void)
{
	return 2 * NANOS_PER_SECOND / sysconf(_SC_CLK_TCK);
}

void cpu_totals_end(struct recorder *recorder)
{
	struct process_set *set = &recorder->processes;
	if (set->children_unplaced <= cpu_totals_rounding())
		return;
	cpu_totals_place_children(recorder, recorder->settings->pid, 0, set->children_unplaced);
	set->children_unplaced = 0;
}

void cpu_totals_read_children(struct recorder *recorder)
{
	vec_for_each (process, &recorder->processes.items)
		if ((*process)->cpu_clock)
			read_children(recorder, *process, false);
}

void cpu_totals_flush(struct recorder *recorder)
{
	vec_for_each (process, &recorder->processes.items)
		place_missed(recorder, *process);
	cpu_totals_end(recorder);
}
