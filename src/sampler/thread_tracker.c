#include "sampler/thread_tracker.h"

#include <unistd.h>

#include "sampler/accounting.h"
#include "sampler/cpu_totals.h"
#include "sampler/go/goroutines.h"
#include "target/cgroup.h"

// So that the events and files of threads that have gone to sleep are closed.
#define SEARCH_PERIOD (20 * NANOS_PER_SECOND)
#define LIVELY_FOR NANOS_PER_SECOND

// An idle process is checked in every 6th tick. It is lively once it has run for a 64th of a
// period.
enum { LEAST_WORK_PARTS = 64, IDLE_TICKS = 6 };

// Most processes of a machine sleep, and must cost next to nothing until they run.
static bool is_frugal(const struct recorder *recorder)
{
	return recorder->settings->filter && recorder->settings->mode == SAMPLER_CPU;
}

// With a filter, the chooser finds the children.
static bool seeks_children(const struct recorder *recorder)
{
	return recorder->settings->follows_children && !recorder->settings->filter;
}

static void find_children(struct recorder *recorder, struct thread *thread)
{
	CLEANUP(vec_deinit) pid_vec children = {0};
	task_read_children(&thread->id.task, &children);
	vec_for_each (pid, &children)
		vec_push(&recorder->processes.newcomers,
			 (struct newcomer){*pid, thread->id.process->target});
	thread->id.is_parent |= children.len > 0;
}

static void look_at(struct recorder *recorder, struct thread *thread)
{
	if (thread->id.process->seen_tick != recorder->clock.now.tick)
		cpu_totals_read(recorder, thread->id.process);
	thread->id.process->seen_tick = recorder->clock.now.tick;
	// Only a thread that has run can have started a child.
	if (accounting_look(recorder, thread) && seeks_children(recorder))
		find_children(recorder, thread);
	accounting_take_snapshots(recorder);
	if (is_frugal(recorder) && (thread->account.is_quiet ||
				    recorder->clock.now.time >= thread->id.process->lively_until))
		task_close_files(&thread->id.task);
}

static void destroy_thread(struct recorder *recorder, struct thread *thread)
{
	if (thread->id.is_newborn && thread->account.times.run < recorder->clock.period)
		thread->id.process->was_parent_at = recorder->clock.now.time;
	accounting_end(recorder, thread);
	recorder->processes.threads_ended++;
	thread_destroy(thread);
}

static void drop_gone_threads(struct recorder *recorder, struct process *process)
{
	size_t kept = 0;
	vec_for_each (thread, &process->threads) {
		if ((*thread)->id.is_gone)
			destroy_thread(recorder, *thread);
		else
			process->threads.items[kept++] = *thread;
	}
	process->threads.len = kept;
}

static void list_threads(struct recorder *recorder, struct process *process)
{
	CLEANUP(vec_deinit) pid_vec tids = {0};
	proc_list_numbers(process->task_folder, &tids);
	CLEANUP(number_map_deinit) struct number_map known = {0}, listed = {0};
	vec_for_each (tid, &tids)
		number_map_intern(&listed, (uint64_t)*tid, 0);
	// A listing can skip a thread while others end, so only its files can say it is gone.
	vec_for_each (item, &process->threads) {
		struct thread *thread = *item;
		struct task_times times;
		number_map_intern(&known, (uint64_t)thread->id.task.tid, 0);
		if (number_map_get(&listed, (uint64_t)thread->id.task.tid) == NO_INDEX)
			thread->id.is_gone = !task_read_times(&thread->id.task, &times);
	}
	vec_for_each (tid, &tids) {
		if (number_map_get(&known, (uint64_t)*tid) != NO_INDEX)
			continue;
		struct thread *thread = process_set_add_thread(&recorder->processes, process, *tid);
		accounting_begin(recorder, thread);
		if (recorder->clock.now.tick)
			look_at(recorder, thread);
	}
}

// Returns false once the process has ended.
static bool update_threads(struct recorder *recorder, struct process *process)
{
	drop_gone_threads(recorder, process);
	// Listing is slow, but the folder has a link for each thread, and two of its own.
	struct stat folder;
	if (fstat(process->task_folder, &folder) != 0 ||
	    folder.st_nlink != process->threads.len + 2) {
		list_threads(recorder, process);
		drop_gone_threads(recorder, process);
	}
	if (process->threads.len > 1 ||
	    (process->threads.len && !process->threads.items[0]->id.is_zombie))
		return true;
	// It also looks like this while a thread that runs exec takes the place of the main one.
	return proc_is_alive(process->pid);
}

static void note_refused_jit_map(struct recorder *recorder, const struct code_map *code)
{
	if (code->jit_map_refusal && code->regions.items[GENERATED_REGION].mapping != NO_INDEX)
		vec_push(&recorder->processes.refusals,
			 memory_printf("/tmp/perf-%d.map is not used: %s", code->inner_pid,
				       code->jit_map_refusal));
}

static void destroy_process(struct recorder *recorder, struct process *process, bool has_ended)
{
	code_map_find_jit_map(&process->reader.code, live_target(process->pid));
	vec_for_each (thread, &process->threads)
		destroy_thread(recorder, *thread);
	goroutines_end(recorder, process);
	cpu_totals_end_process(recorder, process, has_ended);
	note_refused_jit_map(recorder, &process->reader.code);
	stack_table_close_map(&recorder->sink.stacks, &process->reader.code);
	process_destroy(process);
}

static void label_cgroup(struct recorder *recorder, struct process *process)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	if (recorder->settings->labels_cgroups && cgroup_read(process->pid, &text))
		process_label_cgroup(process, buffer_span(&text), sink_profile(&recorder->sink));
}

static void meet_process(struct recorder *recorder, struct newcomer newcomer)
{
	pid_t pid = newcomer.pid;
	// A child that ended before the start brings its parent CPU time that is not ours to count.
	bool may_have_ended = !recorder->clock.now.tick && pid != newcomer.target;
	// We may be a descendant of a target ourselves.
	if (process_set_find(&recorder->processes, pid) || pid == getpid() ||
	    !(may_have_ended || proc_is_alive(pid)))
		return;
	struct process *process = process_set_add(&recorder->processes, newcomer);
	process->adopted_in = newcomer.is_adopted ? recorder->clock.now.tick : 0;
	process->lively_until = recorder->clock.now.time + LIVELY_FOR;
	label_cgroup(recorder, process);
	if (is_frugal(recorder))
		process->command.steady_ticks = recorder->settings->hz;
	else
		code_map_refresh(&process->reader.code, live_target(pid));
	list_threads(recorder, process);
	if (recorder->clock.now.tick)
		return;
	cpu_totals_read(recorder, process);
	vec_for_each (thread, &process->threads)
		if (seeks_children(recorder))
			find_children(recorder, *thread);
}

static void meet_newcomers(struct recorder *recorder)
{
	// Meeting a process can add its children to the list.
	for (size_t i = 0; i < recorder->processes.newcomers.len; i++)
		meet_process(recorder, recorder->processes.newcomers.items[i]);
	recorder->processes.newcomers.len = 0;
}

bool thread_tracker_add(struct recorder *recorder, struct newcomer newcomer)
{
	vec_push(&recorder->processes.newcomers, newcomer);
	meet_newcomers(recorder);
	return process_set_find(&recorder->processes, newcomer.pid) != NULL;
}

void thread_tracker_remove(struct recorder *recorder, pid_t pid)
{
	struct process_set *set = &recorder->processes;
	struct process *process = process_set_find(set, pid);
	if (!process)
		return;
	destroy_process(recorder, process, true);
	size_t kept = 0;
	vec_for_each (other, &set->items)
		if (*other != process)
			set->items.items[kept++] = *other;
	set->items.len = kept;
}

static void look_at_some(struct recorder *recorder, struct process *process, bool quiet_ones)
{
	vec_for_each (thread, &process->threads)
		if ((*thread)->account.is_quiet == quiet_ones) {
			process->seen_tick = recorder->clock.now.tick;
			look_at(recorder, *thread);
		}
}

// One call tells how much a process has run. Until that is worth a look, it is made only in some
// ticks. Quiet threads are searched only for CPU time that the others do not account for.
static void look_at_if_run(struct recorder *recorder, struct process *process, bool is_thorough)
{
	struct moment now = recorder->clock.now;
	bool is_lively = is_thorough || now.time < process->lively_until;
	if (process->seen_tick == now.tick ||
	    (!is_lively && (now.tick + process->pid) % IDLE_TICKS))
		return;
	int64_t since = now.time - process->searched_at;
	bool is_due = !cpu_totals_read(recorder, process) || since > SEARCH_PERIOD;
	int64_t used = process->cpu_clock - process->cpu_at_look,
		least = recorder->clock.period / LEAST_WORK_PARTS;
	if (used >= least)
		process->lively_until = now.time + LIVELY_FOR;
	if (!is_due && !is_lively && used < least)
		return;
	process->cpu_at_look = process->cpu_clock;
	if (is_due || used)
		look_at_some(recorder, process, false);

	bool is_affordable =
		is_thorough ||
		since * QUIET_LOOKS_PER_SECOND >= (int64_t)process->threads.len * NANOS_PER_SECOND;
	if (is_due ||
	    (is_affordable && process->cpu_clock - process->cpu_counted > process->cpu_uncounted)) {
		look_at_some(recorder, process, true);
		process->searched_at = now.time;
		process->cpu_uncounted = MAX(process->cpu_clock - process->cpu_counted, 0);
	}
}

static void look_at_threads(struct recorder *recorder, size_t quiet_turns)
{
	size_t quiet = 0, first = quiet_turns == SIZE_MAX ? 0 : recorder->processes.next_quiet;
	vec_for_each (process, &recorder->processes.items) {
		vec_for_each (thread, &(*process)->threads) {
			size_t place = quiet;
			quiet += (*thread)->account.is_quiet;
			if (!(*thread)->account.is_quiet ||
			    (place >= first && place - first < quiet_turns))
				look_at(recorder, *thread);
		}
	}
	recorder->processes.next_quiet =
		first < quiet && quiet - first > quiet_turns ? first + quiet_turns : 0;
}

bool thread_tracker_tick(struct recorder *recorder, size_t quiet_turns)
{
	struct process_set *set = &recorder->processes;
	if (is_frugal(recorder)) {
		vec_for_each (process, &set->items)
			look_at_if_run(recorder, *process, quiet_turns == SIZE_MAX);
	} else {
		look_at_threads(recorder, quiet_turns);
	}
	bool has_target = false;
	size_t kept = 0;
	for (size_t i = 0; i < set->items.len; i++) {
		struct process *process = set->items.items[i];
		goroutines_observe(recorder, process, quiet_turns == SIZE_MAX);
		bool was_passed_over =
			process->seen_tick != recorder->clock.now.tick && process->threads.len;
		if (was_passed_over || update_threads(recorder, process)) {
			set->items.items[kept++] = process;
			has_target |= process_is_target(process);
		} else {
			destroy_process(recorder, process, !process_is_target(process));
		}
	}
	set->items.len = kept;
	meet_newcomers(recorder);
	return has_target;
}

void thread_tracker_flush(struct recorder *recorder)
{
	vec_for_each (process, &recorder->processes.items)
		vec_for_each (thread, &(*process)->threads)
			accounting_flush(recorder, *thread);
	cpu_totals_flush(recorder);
}

void thread_tracker_end(struct recorder *recorder)
{
	vec_for_each (process, &recorder->processes.items)
		destroy_process(recorder, *process, false);
	recorder->processes.items.len = 0;
	cpu_totals_end(recorder);
}
