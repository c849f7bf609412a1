#include "sampler/process_set.h"

#include "target/cgroup.h"

enum { FIRST_COPY_SIZE = 8 << 10 };

void process_set_deinit(struct process_set *set)
{
	vec_deinit(&set->items);
	vec_deinit(&set->newcomers);
	code_files_deinit(&set->files);
	string_vec_deinit(&set->refusals);
}

struct process *process_set_find(const struct process_set *set, pid_t pid)
{
	vec_for_each (process, &set->items)
		if ((*process)->pid == pid)
			return *process;
	return NULL;
}

struct thread *process_find_thread(const struct process *process, pid_t tid)
{
	// The young come last.
	for (size_t i = process ? process->threads.len : 0; i-- > 0;)
		if (process->threads.items[i]->id.task.tid == tid)
			return process->threads.items[i];
	return NULL;
}

struct process *process_set_add(struct process_set *set, struct newcomer newcomer)
{
	struct process *process = NEW(struct process);
	process->pid = newcomer.pid;
	process->target = newcomer.target;
	process->parent = newcomer.parent;
	process->task_folder = task_open_folder(newcomer.pid);
	stack_reader_init(&process->reader, live_target(newcomer.pid), &set->files, &set->refusals);
	process->reader.is_native = set->is_native;
	set->processes_met++;
	vec_push(&set->items, process);
	return process;
}

struct thread *process_set_add_thread(struct process_set *set, struct process *process, pid_t tid)
{
	struct thread *thread = NEW(struct thread);
	thread->id.process = process;
	thread->account.copy_size = FIRST_COPY_SIZE;
	task_init(&thread->id.task, tid, process->task_folder, set->file_budget);
	thread_capture_init(&thread->capture, thread, &thread->id.task, &process->habits);
	vec_push(&process->threads, thread);
	set->threads_met++;
	return thread;
}

void process_label_cgroup(struct process *process, struct span text, struct profile *profile)
{
	struct cgroup_owner owner = cgroup_find_owner(text);
	process->unit = profile_intern(profile, owner.unit);
	process->container = profile_intern(profile, owner.container);
}

void process_destroy(struct process *process)
{
	stack_reader_deinit(&process->reader);
	command_label_deinit(&process->command);
	vec_deinit(&process->threads);
	goroutine_set_deinit(&process->goroutines);
	file_closep(&process->task_folder);
	free(process);
}

void thread_destroy(struct thread *thread)
{
	task_deinit(&thread->id.task);
	vec_deinit(&thread->account.sleeps);
	free(thread);
}
