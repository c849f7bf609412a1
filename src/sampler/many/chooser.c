#include "sampler/many/chooser.h"

#include <unistd.h>

#include "base/path.h"
#include "sampler/many/unseen_children.h"
#include "sampler/thread_labels.h"
#include "sampler/thread_tracker.h"
#include "target/access.h"
#include "target/cgroup.h"
#include "target/process_filter.h"

#define YOUNG_FOR (500 * NANOS_PER_MILLI)
#define SHORTEST_SWEEP_PERIOD (250 * NANOS_PER_MILLI)
#define LONGEST_SWEEP_PERIOD NANOS_PER_SECOND
#define STALE_AFTER (5 * NANOS_PER_SECOND)
#define LEAST_EXEC_TIME (NANOS_PER_MILLI / 4)
#define LONG_AGO (INT64_MIN / 2)

enum { TICKS_PER_SWEEP = 16, PF_KTHREAD = 0x200000 };

static int64_t age_of(const struct recorder *recorder, const struct listed_process *entry)
{
	return recorder->clock.now.time - entry->found_at;
}

static bool is_young(const struct recorder *recorder, const struct listed_process *entry)
{
	return age_of(recorder, entry) < YOUNG_FOR;
}

static char *read_program_name(pid_t pid)
{
	struct target target = live_target(pid);
	AUTO_FREE char *path = target.kind->program(target);
	struct span name = path ? path_base(span_of(path)) : SPAN("");
	span_strip_suffix(&name, MAPS_DELETED);
	return span_to_string(name);
}

// Two stacktops that stopped each other would both stand still for good.
static void judge_name(struct recorder *recorder, struct listed_process *entry,
		       const struct proc_stat *stat)
{
	AUTO_FREE char *program = read_program_name(entry->pid);
	entry->is_excluded = stat->fields[STAT_FLAGS] & PF_KTHREAD || entry->pid == getpid() ||
			     (*program && strcmp(program, recorder->table.own_program) == 0);
	entry->has_wanted_name = process_filter_takes_name(recorder->settings->filter,
							   span_of(stat->name), span_of(program));
	struct process *process = process_set_find(&recorder->processes, entry->pid);
	struct thread *first = process_find_thread(process, entry->pid);
	if (first)
		thread_labels_set_name(recorder, first, span_of(stat->name));
}

// Returns whether it may run another program than before.
static bool read_stat(struct recorder *recorder, struct listed_process *entry)
{
	struct proc_stat stat;
	if (!proc_read_stat(entry->pid, &stat) ||
	    (entry->is_read && entry->start != stat.fields[STAT_START])) {
		entry->is_gone = true;
		return false;
	}
	entry->start = stat.fields[STAT_START];
	entry->stat_read_at = recorder->clock.now.time;
	entry->stat_clock = entry->cpu_clock;
	process_table_set_parent(&recorder->table, entry, (pid_t)stat.fields[STAT_PARENT]);
	unseen_children_note(recorder, entry, proc_stat_children_time(&stat));
	uint64_t name_hash = hash_bytes(stat.name, strlen(stat.name));
	// An exec may keep the name, and is the first thing that many a process does.
	if (name_hash == entry->name_hash &&
	    (entry->choice == CHOICE_FOLLOWED || !is_young(recorder, entry)))
		return false;
	entry->name_hash = name_hash;
	judge_name(recorder, entry, &stat);
	return true;
}

static void read_cgroup(struct recorder *recorder, struct listed_process *entry)
{
	const char *wanted = recorder->settings->filter->cgroup;
	CLEANUP(buffer_deinit) struct buffer text = {0};
	entry->cgroup_read_at = recorder->clock.now.time;
	if (!cgroup_read(entry->pid, &text))
		return;
	entry->has_wanted_cgroup = !wanted || cgroup_is_within(buffer_span(&text), wanted);
	struct process *process = process_set_find(&recorder->processes, entry->pid);
	if (process)
		process_label_cgroup(process, buffer_span(&text), sink_profile(&recorder->sink));
}

static bool is_wanted(const struct recorder *recorder, struct listed_process *entry)
{
	const struct listed_process *parent = process_table_find(&recorder->table, entry->parent);
	entry->has_wanted_parent |= recorder->settings->follows_children && parent &&
				    parent->choice != CHOICE_PASSED_OVER;
	bool matches = entry->has_wanted_name &&
		       (entry->has_wanted_cgroup || !recorder->settings->filter->cgroup);
	return !entry->is_excluded && (matches || entry->has_wanted_parent);
}

static struct error *check_access(const struct recorder *recorder, pid_t pid)
{
	if (process_set_is_full(&recorder->processes))
		return error_new("there are too many for the limit on open files; raise that");
	return access_check_readable(pid);
}

static void refuse(struct process_table *table, struct listed_process *entry,
		   const struct error *cause)
{
	table->refused_count += entry->choice != CHOICE_REFUSED;
	entry->choice = CHOICE_REFUSED;
	if (table->refusal)
		return;
	AUTO_FREE char *name = proc_status_text(entry->pid, "Name:");
	table->refusal = memory_printf("%s, pid %d: %s", name, entry->pid, error_message(cause));
}

static void follow(struct recorder *recorder, struct listed_process *entry)
{
	CLEANUP(error_destroyp) struct error *err = check_access(recorder, entry->pid);
	if (err) {
		if (proc_is_alive(entry->pid))
			refuse(&recorder->table, entry, err);
		return;
	}
	entry->choice = CHOICE_FOLLOWED;
	entry->unseen = is_young(recorder, entry) ? entry->unseen : 0;
	thread_tracker_add(recorder, (struct newcomer){entry->pid, entry->pid, entry->parent,
						       .is_adopted = !is_young(recorder, entry)});
}

static void pass_over(struct recorder *recorder, struct listed_process *entry, bool is_first)
{
	// An inherited event may have brought it in before we knew of it.
	if (is_first || entry->choice == CHOICE_FOLLOWED)
		thread_tracker_remove(recorder, entry->pid);
	entry->choice = CHOICE_PASSED_OVER;
	entry->accounted = entry->cpu_clock;
}

// One that has hardly run has started no other program. But it takes no time to count a child.
static bool is_stat_due(const struct recorder *recorder, const struct listed_process *entry)
{
	int64_t used = entry->cpu_clock - entry->stat_clock;
	if (!entry->is_read || used >= LEAST_EXEC_TIME || used < 0) // Its id may be another's now.
		return true;
	bool is_stale = recorder->clock.now.time - entry->stat_read_at > STALE_AFTER;
	return used && (entry->is_parent || is_young(recorder, entry) ||
			(is_stale && recorder->settings->filter->name));
}

// A process can be moved while it sleeps, but its labels matter only once it has run.
static bool is_cgroup_due(const struct recorder *recorder, const struct listed_process *entry)
{
	int64_t now = recorder->clock.now.time;
	bool matters = recorder->settings->filter->cgroup ||
		       (entry->choice == CHOICE_FOLLOWED && entry->stat_read_at == now);
	return matters && !entry->is_excluded &&
	       now - entry->cgroup_read_at >= MIN(age_of(recorder, entry) / 2, STALE_AFTER);
}

static void visit(struct recorder *recorder, struct listed_process *entry)
{
	entry->visit_at = recorder->clock.now.time + age_of(recorder, entry);
	entry->is_gone = entry->is_gone || !proc_cpu_time(entry->pid, &entry->cpu_clock);
	bool has_changed =
		!entry->is_gone && is_stat_due(recorder, entry) && read_stat(recorder, entry);
	bool is_first = !entry->is_read;
	entry->is_read = true;
	if (entry->is_gone)
		return;
	if (is_first && !is_young(recorder, entry))
		entry->accounted = entry->cpu_clock;
	if (has_changed)
		entry->cgroup_read_at = LONG_AGO;
	if (is_cgroup_due(recorder, entry))
		read_cgroup(recorder, entry);

	if (!is_wanted(recorder, entry))
		pass_over(recorder, entry, is_first);
	else if (entry->choice == CHOICE_PASSED_OVER ||
		 (entry->choice == CHOICE_REFUSED && has_changed))
		follow(recorder, entry);
}

// The listing comes after the visits, so it shows the end of each child that a parent has counted.
static void sweep(struct recorder *recorder)
{
	struct process_table *table = &recorder->table;
	for (size_t i = 0; i < table->items.len; i++)
		visit(recorder, &table->items.items[i]);
	// An inherited event may have brought in some that ended before the table could meet them.
	vec_for_each (process, &recorder->processes.items)
		process_table_intern(table, (*process)->pid, recorder->clock.now.time);
	process_table_list(table, recorder->clock.now.time);
	int64_t period = MAX(TICKS_PER_SWEEP * recorder->clock.period, SHORTEST_SWEEP_PERIOD);
	table->sweep_at = recorder->clock.now.time + MIN(period, LONGEST_SWEEP_PERIOD);
	table->is_sweeping = true;
}

void chooser_begin(struct recorder *recorder)
{
	struct process_table *table = &recorder->table;
	table->own_program = read_program_name(getpid());
	// The first round of visits takes a while. Children that end in it are not ours to count.
	for (int i = 0; i < 2; i++) {
		process_table_list(table, LONG_AGO);
		for (size_t k = 0; k < table->items.len; k++)
			visit(recorder, &table->items.items[k]);
	}
	process_table_list(table, LONG_AGO);
	vec_for_each (entry, &table->items) {
		entry->unseen = 0;
		if (entry->is_gone)
			thread_tracker_remove(recorder, entry->pid);
	}
	process_table_remove_gone(table);
}

static void visit_renamed(struct recorder *recorder)
{
	CLEANUP(vec_deinit) pid_vec renamed = {0};
	vec_for_each (process, &recorder->processes.items) {
		if ((*process)->is_renamed)
			vec_push(&renamed, (*process)->pid);
		(*process)->is_renamed = false;
	}
	vec_for_each (pid, &renamed) {
		struct listed_process *entry = process_table_find(&recorder->table, *pid);
		if (entry)
			visit(recorder, entry);
	}
}

void chooser_update(struct recorder *recorder, bool sweeps)
{
	struct process_table *table = &recorder->table;
	int64_t now = recorder->clock.now.time;
	if (!recorder->settings->filter)
		return;
	process_table_add_newborns(table, now);
	if (sweeps || now >= table->sweep_at)
		sweep(recorder);
	size_t first = table->items.len;
	while (first && is_young(recorder, &table->items.items[first - 1]))
		first--;
	for (size_t i = first; i < table->items.len; i++)
		if (now > table->items.items[i].visit_at || !table->items.items[i].is_read)
			visit(recorder, &table->items.items[i]);
	if (recorder->settings->filter->name)
		visit_renamed(recorder);
}

void chooser_settle(struct recorder *recorder)
{
	struct process_table *table = &recorder->table;
	if (!table->is_sweeping)
		return;
	table->is_sweeping = false;
	for (size_t i = 0; i < table->items.len; i++)
		if (table->items.items[i].is_gone)
			thread_tracker_remove(recorder, table->items.items[i].pid);
	unseen_children_place(recorder);
	process_table_remove_gone(table);
}
