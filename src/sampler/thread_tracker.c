#include "sampler/thread_tracker.h"

#include <fcntl.h>
#include <unistd.h>

#include "sampler/capture/running.h"
#include "sampler/cpu_totals.h"
#include "sampler/observe.h"

enum { FIRST_COPY_SIZE = 8 << 10 };

static void find_children(struct recorder *recorder, struct thread *thread)
{
	size_t known = recorder->newborn.len;
	task_read_children(&thread->task, &recorder->newborn);
	thread->is_parent |= recorder->newborn.len > known;
}

static void look_at(struct recorder *recorder, struct thread *thread)
{
	if (thread->process->seen_tick != recorder->now.tick)
		cpu_totals_read(recorder, thread->process);
	thread->process->seen_tick = recorder->now.tick;
	// Only a thread that has run can have started a child.
	if (observe(recorder, thread) && recorder->settings->follows_children)
		find_children(recorder, thread);
	running_collect_stops(recorder);
}

struct thread *thread_tracker_add_thread(struct recorder *recorder, struct process *process,
					 pid_t tid)
{
	struct thread *thread = NEW(struct thread);
	task_init(&thread->task, tid, process->task_folder, recorder->file_budget);
	thread->process = process;
	thread->copy_size = FIRST_COPY_SIZE;
	vec_push(&process->threads, thread);
	recorder->recording->threads++;
	return thread;
}

static void destroy_thread(struct recorder *recorder, struct thread *thread)
{
	running_forget(recorder, thread);
	observe_end(recorder, thread);
	recorder->heirs.round.ends++;
	task_deinit(&thread->task);
	free(thread);
}

static void drop_gone_threads(struct recorder *recorder, struct process *process)
{
	size_t kept = 0;
	vec_for_each (thread, &process->threads) {
		if ((*thread)->is_gone)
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
		number_map_intern(&known, (uint64_t)thread->task.tid, 0);
		if (number_map_get(&listed, (uint64_t)thread->task.tid) == NO_INDEX)
			thread->is_gone = !task_read_times(&thread->task, &times);
	}
	vec_for_each (tid, &tids) {
		if (number_map_get(&known, (uint64_t)*tid) != NO_INDEX)
			continue;
		struct thread *thread = thread_tracker_add_thread(recorder, process, *tid);
		observe_begin(recorder, thread);
		if (recorder->now.tick)
			look_at(recorder, thread);
	}
}

// A zombie is listed until it is reaped.
static bool is_alive(pid_t pid)
{
	return proc_status_number(pid, "Threads:", 10) > 1 ||
	       proc_status_number(pid, "VmSize:", 10);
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
	    (process->threads.len && !process->threads.items[0]->is_zombie))
		return true;
	// It also looks like this while a thread that runs exec takes the place of the main one.
	return is_alive(process->pid);
}

static void destroy_process(struct recorder *recorder, struct process *process, bool has_ended)
{
	code_map_find_jit_map(&process->reader.code, live_target(process->pid));
	vec_for_each (thread, &process->threads)
		destroy_thread(recorder, *thread);
	cpu_totals_end_process(recorder, process, has_ended);
	stack_table_close_map(&recorder->stack_table, &process->reader.code);
	stack_reader_deinit(&process->reader);
	vec_deinit(&process->threads);
	file_closep(&process->task_folder);
	free(process);
}

struct process *thread_tracker_find_process(const struct recorder *recorder, pid_t pid)
{
	vec_for_each (process, &recorder->processes)
		if ((*process)->pid == pid)
			return *process;
	return NULL;
}

struct process *thread_tracker_add_process(struct recorder *recorder, pid_t pid)
{
	AUTO_FREE char *path = memory_printf("/proc/%d/task", pid);
	struct process *process = NEW(struct process);
	process->pid = pid;
	process->task_folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	stack_reader_init(&process->reader, live_target(pid), &recorder->files,
			  &recorder->refusals);
	recorder->recording->processes++;
	vec_push(&recorder->processes, process);
	return process;
}

static void meet_process(struct recorder *recorder, pid_t pid)
{
	// A child that ended before the start brings its parent CPU time that is not ours to count.
	bool may_have_ended = !recorder->now.tick && pid != recorder->settings->pid;
	// We may be a descendant of the target ourselves.
	if (thread_tracker_find_process(recorder, pid) || pid == getpid() ||
	    !(may_have_ended || is_alive(pid)))
		return;
	struct process *process = thread_tracker_add_process(recorder, pid);
	code_map_refresh(&process->reader.code, live_target(pid));
	list_threads(recorder, process);
	if (!recorder->now.tick)
		cpu_totals_read(recorder, process);
}

static void add_newborn(struct recorder *recorder)
{
	// Looking at a child can add its own children to the list.
	for (size_t i = 0; i < recorder->newborn.len; i++)
		meet_process(recorder, recorder->newborn.items[i]);
	recorder->newborn.len = 0;
}

bool thread_tracker_begin(struct recorder *recorder)
{
	meet_process(recorder, recorder->settings->pid);
	for (size_t i = 0; recorder->settings->follows_children && i < recorder->processes.len;
	     i++) {
		vec_for_each (thread, &recorder->processes.items[i]->threads)
			find_children(recorder, *thread);
		add_newborn(recorder);
	}
	return recorder->processes.len > 0;
}

static void look_at_threads(struct recorder *recorder, size_t quiet_turns)
{
	size_t quiet = 0, first = quiet_turns == SIZE_MAX ? 0 : recorder->next_quiet;
	vec_for_each (process, &recorder->processes) {
		vec_for_each (thread, &(*process)->threads) {
			size_t place = quiet;
			quiet += (*thread)->is_quiet;
			if (!(*thread)->is_quiet || (place >= first && place - first < quiet_turns))
				look_at(recorder, *thread);
		}
	}
	recorder->next_quiet =
		first < quiet && quiet - first > quiet_turns ? first + quiet_turns : 0;
}

bool thread_tracker_tick(struct recorder *recorder, size_t quiet_turns)
{
	look_at_threads(recorder, quiet_turns);
	bool is_target_alive = update_threads(recorder, recorder->processes.items[0]);
	size_t kept = 1;
	for (size_t i = 1; i < recorder->processes.len; i++) {
		struct process *child = recorder->processes.items[i];
		if ((child->seen_tick != recorder->now.tick && child->threads.len) ||
		    update_threads(recorder, child))
			recorder->processes.items[kept++] = child;
		else
			destroy_process(recorder, child, true);
	}
	recorder->processes.len = kept;
	add_newborn(recorder);
	return is_target_alive;
}

void thread_tracker_end(struct recorder *recorder)
{
	vec_for_each (process, &recorder->processes)
		destroy_process(recorder, *process, false);
	cpu_totals_end(recorder);
	vec_deinit(&recorder->processes);
	vec_deinit(&recorder->newborn);
}
