#include "target/live.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/clock.h"
#include "target/proc.h"
#include "target/system.h"

static void list_threads(struct target target, pid_vec *tids)
{
	AUTO_FREE char *path = memory_printf("/proc/%d/task", target.tid);
	CLEANUP(file_closep) int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	proc_list_numbers(folder, tids);
}

static pid_t inner_tid(struct target target)
{
	return proc_inner_pid(target.tid);
}

static bool read_maps(struct target target, struct buffer *out)
{
	AUTO_FREE char *path = memory_printf("/proc/%d/maps", target.tid);
	return proc_read_path(path, out) && out->len > 0;
}

static size_t read_memory(struct target target, uint64_t address, void *out, size_t size)
{
	struct iovec local = {out, size}, remote = {(void *)address, size};
	ssize_t len = process_vm_readv(target.tid, &local, 1, &remote, 1, 0);
	return len > 0 ? (size_t)len : 0;
}

static char *program(struct target target)
{
	AUTO_FREE char *link = memory_printf("/proc/%d/exe", target.tid);
	char path[PATH_MAX];
	ssize_t len = readlink(link, path, sizeof(path));
	return len > 0 ? span_to_string((struct span){path, (size_t)len}) : NULL;
}

static char *local_path(struct target target, const char *path)
{
	return memory_printf("/proc/%d/root%s", target.tid, path);
}

static bool can_open(const char *path, int *fd_out)
{
	CLEANUP(error_destroyp) struct error *err = file_open_regular(path, fd_out);
	return !err;
}

static bool has_inode(const char *path, uint64_t inode)
{
	struct stat status;
	return stat(path, &status) == 0 && status.st_ino == inode;
}

// Another file may have been mapped at its address since the line was read.
static bool is_file_of(int fd, const struct maps_line *line)
{
	AUTO_FREE char *link = memory_printf("/proc/self/fd/%d", fd);
	char path[PATH_MAX];
	ssize_t len = readlink(link, path, sizeof(path));
	return has_inode(link, line->inode) ||
	       (len > 0 && span_equal((struct span){path, (size_t)len}, line->path));
}

// The first two ways lead to the very file, even if it is deleted, but the first needs privilege.
static int open_mapped(struct target target, const struct maps_line *line)
{
	int fd = -1;
	AUTO_FREE char *mapped = memory_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64,
					       target.tid, line->range.start, line->range.limit);
	if (can_open(mapped, &fd) && is_file_of(fd, line))
		return fd;
	file_closep(&fd);

	AUTO_FREE char *main_path = program(target);
	AUTO_FREE char *link = memory_printf("/proc/%d/exe", target.tid);
	if (main_path && span_is(line->path, main_path) && can_open(link, &fd))
		return fd;

	// After a chroot the maps have the path as we see it. On an overlay the inode may differ.
	AUTO_FREE char *path = span_to_string(line->path);
	AUTO_FREE char *rooted = local_path(target, path);
	bool is_ours = has_inode(path, line->inode) && !has_inode(rooted, line->inode);
	return can_open(is_ours ? path : rooted, &fd) ? fd : -1;
}

static bool runs_as(struct target target, uid_t user)
{
	AUTO_FREE char *users = proc_status_text(target.tid, "Uid:");
	uint64_t number;
	for (struct span rest = span_of(users), word; span_next_word(&rest, &word);)
		if (span_to_u64(word, 10, &number) && number == user)
			return true;
	return false;
}

// A process may have written a file as root, before it changed its user.
static const char *deny_writing(struct target target, const struct stat *file)
{
	enum { FILE_CLOCK_LAG = 10 * NANOS_PER_MILLI };
	int64_t started, written = file->st_mtim.tv_sec * NANOS_PER_SECOND + file->st_mtim.tv_nsec;
	if (!proc_start_time((pid_t)proc_status_number(target.tid, "Tgid:", 10), &started))
		return "the process had ended before it was found";
	if (file->st_uid != 0 && !runs_as(target, file->st_uid))
		return "it belongs to another user than the process does";
	return written + FILE_CLOCK_LAG < started ? "it is older than the process" : NULL;
}

struct target live_target(pid_t tid)
{
	static const struct target_kind live = {
		.list_threads = list_threads,
		.inner_tid = inner_tid,
		.read_maps = read_maps,
		.read_memory = read_memory,
		.program = program,
		.local_path = local_path,
		.open_mapped = open_mapped,
		.deny_writing = deny_writing,
		.system = &live_system,
	};
	return (struct target){.kind = &live, .tid = tid};
}
