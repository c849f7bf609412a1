// target/system.h: what lies around a live process: its relatives and its open files. A core has
// none of it. To see another process, put its id into a copy of the target.
#pragma once

#include "target/arch.h"
#include "target/target.h"

struct open_file {
	dev_t device;
	uint64_t inode, size;
	mode_t mode;
};

struct target_system {
	// Whether that thread is alive, and in the target's process.
	bool (*has_thread)(struct target target, pid_t tid);
	size_t (*count_threads)(struct target target);
	pid_t (*process)(struct target target);
	pid_t (*parent)(struct target target);

	// Appends the children of all its threads.
	void (*list_children)(struct target target, pid_vec *pids);

	// False unless the thread is blocked.
	bool (*read_call)(struct target target, struct task_call *call_out);

	// These replace the content of `out`. The information is as in /proc/PID/fdinfo.
	void (*read_name)(struct target target, struct buffer *out);
	void (*read_path)(struct target target, int fd, struct buffer *out);
	void (*read_info)(struct target target, int fd, struct buffer *out);

	void (*list_descriptors)(struct target target, pid_vec *fds);
	bool (*describe)(struct target target, int fd, struct open_file *file_out);

	// Appends the processes that have taken a lock on a file with this inode. It is slow, and
	// holds up all locking of files meanwhile.
	void (*list_lockers)(uint64_t inode, pid_vec *pids);
};

extern const struct target_system live_system;

static inline struct target target_through(struct target target, pid_t tid)
{
	target.tid = tid;
	return target;
}
