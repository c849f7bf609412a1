// target/proc.h: reading /proc, where any file can vanish at any moment.
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "base/file.h"
#include "target/target.h"

// These replace the content of `out`. On failure errno says why.
bool proc_read_fd(int fd, struct buffer *out);
bool proc_read_path(const char *path, struct buffer *out);

// What follows a key such as "Name:" in the status of a process or thread, or "".
// The caller frees it.
char *proc_status_text(pid_t id, const char *key);

// The first number there, or 0.
uint64_t proc_status_number(pid_t id, const char *key, unsigned base);

// What a process or thread takes its own id to be, in its namespace.
pid_t proc_inner_pid(pid_t pid);

// The fields of a `stat` file, numbered as in proc(5).
enum stat_field {
	STAT_PARENT = 4,
	STAT_FLAGS = 9,
	STAT_USER = 14,
	STAT_SYSTEM,
	STAT_CHILDREN_USER,
	STAT_CHILDREN_SYSTEM,
	STAT_START = 22,
	STAT_VIRTUAL_SIZE,
	STAT_PROCESSOR = 39,
	STAT_POLICY = 41,
	STAT_FIELD_COUNT,
};

bool proc_parse_stat(struct span line, int64_t fields[STAT_FIELD_COUNT]);

struct proc_stat {
	char name[64];
	int64_t fields[STAT_FIELD_COUNT];
};

// Of a process's main thread.
bool proc_read_stat(pid_t pid, struct proc_stat *stat_out);

// The CPU time, in nanoseconds, of the children that a process has waited for, and of theirs.
int64_t proc_stat_children_time(const struct proc_stat *stat);
bool proc_children_time(pid_t pid, int64_t *time_out);

// That of all its threads, in one system call. It fails for the id of any but the main thread.
bool proc_cpu_time(pid_t pid, int64_t *time_out);

// False for a zombie, which is listed until it is waited for.
bool proc_is_alive(pid_t pid);

// The id that was last given to a process or thread in our namespace, or 0. It is read from a
// descriptor of this file.
#define PROC_LAST_PID_FILE "/proc/loadavg"
pid_t proc_last_pid(int fd);

// When it was started, in nanoseconds on the wall clock, rounded down to a clock tick.
bool proc_start_time(pid_t pid, int64_t *time_out);

// Appends the names in a folder that are numbers.
void proc_list_numbers(int folder, pid_vec *numbers);
