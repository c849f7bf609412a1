// sampler/process_set.h: the processes and threads that a recording follows.
#pragma once

#include "sampler/capture/capture.h"
#include "sampler/command_label.h"
#include "sampler/go/goroutine_set.h"
#include "sampler/known_sleeps.h"
#include "sampler/wait_state.h"
#include "sampler/weight.h"
#include "target/live.h"

struct thread_identity {
	struct task task;
	struct process *process;
	str_id name;
	str_id runtime_name; // It wins over the kernel's, which has 15 bytes at most. Or 0.
	int64_t named_at;
	bool is_zombie; // A main thread stays listed until the others have ended.
	bool is_gone;
	bool is_newborn; // Its process started it during the recording.
	bool is_parent;	 // It has been seen to start a thread or process.
	bool is_young;	 // Inherited events sample it, in place of its own. See short_lived.h.
	bool shares_ids; // While it is young, it has no id in its labels.
};

// Which of a thread's time has been given to a stack, and which still waits for one.
struct time_account {
	struct moment seen; // Its time up to here is accounted for.
	struct task_times times;
	int64_t times_at;   // When those were read.
	int64_t quiet_from; // Unless its times move again.
	bool was_running;
	bool is_quiet;
	bool was_overtaken; // It woke while `blocked` was read.
	size_t copy_size;   // How much of its stack to copy while it is blocked.
	known_sleep_vec sleeps;
	// The goroutine that it was on in `running`, and when a snapshot was last asked for. Or 0.
	uint64_t running_goroutine, seen_goroutine;
	int64_t surplus; // Wall time that it was taken to be running, less the scheduler's count.

	struct stack_ref blocked;	// Where it was when last seen, if it was blocked.
	struct stack_ref running;	// Its last snapshot.
	struct stack_ref set_aside;	// A first snapshot that fell short, in case no other comes.
	struct stack_ref unstopped;	// Its last stack from unstopped_read().
	struct stack_ref outside_calls; // Its last snapshot that was in no system call.
	struct weight overcounted;	// Waits for the first such.
	struct weight awaiting;		// It was seen running, and a snapshot has been asked for.
	struct weight unplaced; // It is known to have run, and the next snapshot gets this too.
	int64_t prepaid;	// CPU time that it got while young, ahead of the scheduler's count.
	int64_t paced_until, busy_until; // See note_work() in accounting.c.
};

struct thread {
	struct thread_identity id;
	struct time_account account;
	struct thread_wait waiting;
	struct thread_capture capture;
};

struct process {
	pid_t pid;
	pid_t target; // The process that was asked for: this one, or one that it descends from.
	pid_t parent; // When it was met. Only a recording with a filter needs it.
	int task_folder;
	str_id name, unit, container;
	bool is_renamed; // Since the chooser last looked.
	struct command_label command;
	VEC(struct thread *) threads; // The main thread comes first.
	struct stack_reader reader;
	struct capture_habits habits;
	struct goroutine_set goroutines;
	bool is_young;			// It was born in this round of short_lived.c.
	int64_t adopted_in;		// The tick before which its time does not count.
	int64_t seen_tick;		// When any of its threads was last looked at.
	int64_t met_at;			// When its CPU time was first read.
	int64_t cpu_clock, cpu_counted; // Its CPU time, and how much of that has a thread.
	int64_t children_clock;		// The CPU time of the children that it has waited for.

	// For the CPU time of many processes.
	int64_t lively_until;
	int64_t cpu_at_look;
	int64_t searched_at;   // When its quiet threads were last looked at.
	int64_t cpu_uncounted; // What no thread had then.
	int64_t was_parent_at; // When it last had a brief thread, or children that worked. Or 0.
};

static inline bool process_is_target(const struct process *process)
{
	return process->pid == process->target;
}

// A process that has been noticed and is not yet followed.
struct newcomer {
	pid_t pid, target, parent;
	bool is_adopted; // It is no newborn.
};

// All zeros but the budget is empty.
struct process_set {
	VEC(struct process *) items; // Parents come before their children.
	VEC(struct newcomer) newcomers;
	struct code_files files;
	bool is_native;		   // Script frames are not wanted.
	string_vec refusals;	   // Why some runtimes show only native frames.
	int file_budget;	   // As for struct task.
	size_t most_processes;	   // Each holds a descriptor.
	size_t next_quiet;	   // Whose turn it is among the quiet threads.
	int64_t children_unplaced; // CPU time of children that have been waited for.
	size_t processes_met, threads_met, threads_ended;
};

// Its processes must have been destroyed.
void process_set_deinit(struct process_set *set);

static inline bool process_set_is_full(const struct process_set *set)
{
	return set->items.len >= set->most_processes;
}

// These two give NULL for one that is not followed. `process` may be NULL.
struct process *process_set_find(const struct process_set *set, pid_t pid);
struct thread *process_find_thread(const struct process *process, pid_t tid);

// It may have ended already. The caller names it.
struct process *process_set_add(struct process_set *set, struct newcomer newcomer);
struct thread *process_set_add_thread(struct process_set *set, struct process *process, pid_t tid);

// `text` is from cgroup_read().
void process_label_cgroup(struct process *process, struct span text, struct profile *profile);

// The caller takes it off its list.
void process_destroy(struct process *process);
void thread_destroy(struct thread *thread);
