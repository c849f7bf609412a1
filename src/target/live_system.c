#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "target/system.h"
#include "target/task.h"

struct proc_path {
	char text[64];
};

static struct proc_path path_of(struct target target, const char *folder, int number)
{
	struct proc_path path;
	snprintf(path.text, sizeof(path.text), "/proc/%d/%s/%d", target.tid, folder, number);
	return path;
}

static bool has_thread(struct target target, pid_t tid)
{
	return access(path_of(target, "task", tid).text, F_OK) == 0;
}

// The folder has a link for each thread, and two of its own.
static size_t count_threads(struct target target)
{
	CLEANUP(file_closep) int folder = task_open_folder(target.tid);
	struct stat status;
	return folder >= 0 && fstat(folder, &status) == 0 ? status.st_nlink - 2 : 0;
}

static pid_t process(struct target target)
{
	return (pid_t)proc_status_number(target.tid, "Tgid:", 10);
}

static pid_t parent(struct target target)
{
	return (pid_t)proc_status_number(target.tid, "PPid:", 10);
}

static void list_children(struct target target, pid_vec *pids)
{
	CLEANUP(file_closep) int folder = task_open_folder(target.tid);
	CLEANUP(vec_deinit) pid_vec tids = {0};
	proc_list_numbers(folder, &tids);
	vec_for_each (tid, &tids) {
		CLEANUP(task_deinit) struct task task;
		task_init(&task, *tid, folder, 0);
		task_read_children(&task, pids);
	}
}

static bool read_call(struct target target, struct task_call *call_out)
{
	CLEANUP(file_closep) int folder = task_open_folder(target.tid);
	CLEANUP(task_deinit) struct task task;
	task_init(&task, target.tid, folder, 0);
	return task_read_state(&task, call_out) == TASK_BLOCKED;
}

static void read_name(struct target target, struct buffer *out)
{
	AUTO_FREE char *path = memory_printf("/proc/%d/comm", target.tid);
	out->len = proc_read_path(path, out) && out->len ? out->len - 1 : 0;
}

static void read_path(struct target target, int fd, struct buffer *out)
{
	out->len = 0;
	ssize_t len =
		readlink(path_of(target, "fd", fd).text, buffer_reserve(out, PATH_MAX), PATH_MAX);
	out->len = len > 0 ? (size_t)len : 0;
}

static void read_info(struct target target, int fd, struct buffer *out)
{
	if (!proc_read_path(path_of(target, "fdinfo", fd).text, out))
		out->len = 0;
}

static void list_descriptors(struct target target, pid_vec *fds)
{
	AUTO_FREE char *path = memory_printf("/proc/%d/fd", target.tid);
	CLEANUP(file_closep) int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	proc_list_numbers(folder, fds);
}

// It asks no file server, since that may be just what the thread is stuck on.
static bool describe(struct target target, int fd, struct open_file *file_out)
{
	struct statx status;
	if (statx(AT_FDCWD, path_of(target, "fd", fd).text, AT_STATX_DONT_SYNC,
		  STATX_TYPE | STATX_INO | STATX_SIZE, &status) != 0)
		return false;
	*file_out = (struct open_file){makedev(status.stx_dev_major, status.stx_dev_minor),
				       status.stx_ino, status.stx_size, status.stx_mode};
	return true;
}

// A line is "1: FLOCK ADVISORY WRITE PID MAJOR:MINOR:INODE 0 EOF", with an arrow for a waiter.
static void list_lockers(uint64_t inode, pid_vec *pids)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	proc_read_path("/proc/locks", &text);
	AUTO_FREE char *ending = memory_printf(":%" PRIu64, inode);
	for (struct span rest = buffer_span(&text), line; span_next_line(&rest, &line);) {
		bool is_held = !span_contains(line, "->");
		int64_t pid;
		for (struct span word, last = {0}; is_held && span_next_word(&line, &word);
		     last = word)
			if (span_ends_with(word, ending) && span_to_i64(last, &pid) && pid > 0)
				vec_push(pids, (pid_t)pid);
	}
}

const struct target_system live_system = {
	.has_thread = has_thread,
	.count_threads = count_threads,
	.process = process,
	.parent = parent,
	.list_children = list_children,
	.read_call = read_call,
	.read_name = read_name,
	.read_path = read_path,
	.read_info = read_info,
	.list_descriptors = list_descriptors,
	.describe = describe,
	.list_lockers = list_lockers,
};
