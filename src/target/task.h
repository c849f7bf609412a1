// target/task.h: what /proc says about one thread. Reading it neither stops nor wakes the thread.
#pragma once

#include <sys/stat.h>

#include "target/arch.h"
#include "target/proc.h"

enum task_file {
	TASK_TIMES,
	TASK_SYSCALL,
	TASK_NAME,
	TASK_CHILDREN,
	TASK_STAT,
	TASK_STATUS,
	TASK_IO,
	TASK_FILE_COUNT
};

struct task {
	pid_t tid;
	int folder;	 // The /proc/PID/task of its process, which must outlive it.
	int file_budget; // Files stay open for the next read, if their descriptor is below this.
	int files[TASK_FILE_COUNT];
};

// The folder of a process's threads, or -1.
int task_open_folder(pid_t pid);

void task_init(struct task *task, pid_t tid, int folder, int file_budget);
void task_deinit(struct task *task);

// The next read opens its file again.
static inline void task_close_files(struct task *task)
{
	task_deinit(task);
}

// While these stay the same, so does the stack of a thread that is not on a CPU.
struct task_times {
	int64_t run, queued; // Nanoseconds on a CPU, and waiting for one.
	uint64_t slices;     // How often it has been given a CPU.
};

static inline bool task_times_equal(struct task_times a, struct task_times b)
{
	return a.run == b.run && a.queued == b.queued && a.slices == b.slices;
}

// Returns false once the thread is gone.
bool task_read_times(struct task *task, struct task_times *times_out);

struct task_usage {
	int64_t user, system; // Its CPU time, in clock ticks.
	int cpu;	      // Where it last ran.
	bool is_real_time;    // No ordinary thread can take its CPU.
	bool has_memory;      // It has not ended.
};

bool task_read_usage(struct task *task, struct task_usage *usage_out);

// How often it has given up its CPU of its own accord.
bool task_read_sleeps(struct task *task, uint64_t *count_out);

// By write() and its kin, but not by send().
struct task_writes {
	uint64_t calls, bytes;
};

bool task_read_writes(struct task *task, struct task_writes *writes_out);

struct task_descriptor {
	struct stat status;
	uint64_t flags; // As for open().
};

bool task_read_descriptor(struct task *task, int fd, struct task_descriptor *descriptor_out);

enum task_state {
	TASK_RUNNING, // Or waiting for a CPU.
	TASK_BLOCKED,
	TASK_ENDED,
	TASK_HIDDEN, // We have lost the permission to look, as when it runs a setuid program.
};

// The call is filled in for a blocked thread.
enum task_state task_read_state(struct task *task, struct task_call *call_out);

enum { TASK_NAME_SIZE = 64 };

// The name lies in `room`.
bool task_read_name(struct task *task, char room[TASK_NAME_SIZE], struct span *name_out);

// Appends the processes that this thread has started or inherited.
void task_read_children(struct task *task, pid_vec *children);
bool task_can_read_children(void);
