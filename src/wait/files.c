#include "wait/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/syscall.h>

#include "wait/process_tree.h"

static int descriptor_of(const struct task_call *call)
{
	return (int)call->arguments[0];
}

static bool is_read(const struct task_call *call)
{
	return call->syscall == SYS_read || call->syscall == SYS_readv;
}

enum wait_kind files_find_wait(struct target target, const struct task_call *call,
			       struct open_file *file_out)
{
	int command = (int)call->arguments[1];
	bool locks =
		call->syscall == SYS_flock ||
		(call->syscall == SYS_fcntl && (command == F_SETLKW || command == F_OFD_SETLKW));
	bool moves_bytes =
		is_read(call) || call->syscall == SYS_write || call->syscall == SYS_writev;
	if (!(locks || moves_bytes) ||
	    !target.kind->system->describe(target, descriptor_of(call), file_out))
		return WAIT_NONE;
	return locks ? WAIT_FILE_LOCK : S_ISFIFO(file_out->mode) ? WAIT_PIPE : WAIT_NONE;
}

struct file_lock {
	enum { BY_FLOCK, BY_PROCESS, BY_DESCRIPTION } style;
	bool is_exclusive;
	uint64_t first, last;
	int64_t taker; // Of one that is held. It may have passed its descriptor on.
};

static bool read_request(struct target target, const struct task_call *call, struct open_file file,
			 struct file_lock *lock_out)
{
	*lock_out = (struct file_lock){BY_FLOCK, call->arguments[1] & LOCK_EX, 0, UINT64_MAX};
	if (call->syscall == SYS_flock)
		return true;
	struct flock range;
	if (!target_read(target, call->arguments[2], &range, sizeof(range)))
		return false;
	uint64_t start = (uint64_t)range.l_start + (range.l_whence == SEEK_END ? file.size : 0);
	if (range.l_whence == SEEK_CUR) {
		CLEANUP(buffer_deinit) struct buffer info = {0};
		target.kind->system->read_info(target, descriptor_of(call), &info);
		start += descriptor_info_number(buffer_span(&info), "pos:", 10);
	}
	uint64_t end = start + (uint64_t)range.l_len;
	*lock_out = (struct file_lock){
		.style = (int)call->arguments[1] == F_SETLKW ? BY_PROCESS : BY_DESCRIPTION,
		.is_exclusive = range.l_type == F_WRLCK,
		.first = MIN(start, end),
		.last = range.l_len ? MAX(start, end) - 1 : UINT64_MAX,
	};
	return true;
}

// The line is "lock: 1: POSIX ADVISORY WRITE PID DEVICE:INODE FIRST LAST", where LAST may be EOF.
static bool parse_lock(struct span line, struct file_lock *lock_out)
{
	enum { KEY, NUMBER, STYLE, ADVICE, MODE, TAKER, INODE, FIRST, LAST, WORD_COUNT };
	struct span words[WORD_COUNT];
	for (size_t i = 0; i < WORD_COUNT; i++)
		if (!span_next_word(&line, &words[i]))
			return false;
	*lock_out = (struct file_lock){
		.style = span_is(words[STYLE], "FLOCK")	  ? BY_FLOCK
			 : span_is(words[STYLE], "POSIX") ? BY_PROCESS
							  : BY_DESCRIPTION,
		.is_exclusive = span_is(words[MODE], "WRITE"),
	};
	if (!span_to_u64(words[LAST], 10, &lock_out->last))
		lock_out->last = UINT64_MAX;
	return span_is(words[KEY], "lock:") && span_is(words[ADVICE], "ADVISORY") &&
	       span_to_i64(words[TAKER], &lock_out->taker) &&
	       span_to_u64(words[FIRST], 10, &lock_out->first);
}

static bool is_in_the_way(struct file_lock held, struct file_lock wanted)
{
	return (held.style == BY_FLOCK) == (wanted.style == BY_FLOCK) &&
	       (held.is_exclusive || wanted.is_exclusive) && held.first <= wanted.last &&
	       wanted.first <= held.last;
}

static bool is_waiters_own(struct target target, int fd, const struct opener *opener,
			   struct file_lock held, struct file_lock wanted)
{
	return held.style == wanted.style && (held.style == BY_PROCESS || opener->fd == fd) &&
	       target.kind->system->has_thread(target, opener->pid);
}

static void add_once(pid_vec *pids, pid_t pid)
{
	if (!pids->len || vec_last(pids) != pid)
		vec_push(pids, pid);
}

static pid_t find_locker(struct target target, int fd, const opener_vec *openers,
			 struct file_lock wanted)
{
	CLEANUP(buffer_deinit) struct buffer info = {0};
	CLEANUP(vec_deinit) pid_vec heirs = {0};
	vec_for_each (opener, openers) {
		target.kind->system->read_info(target_through(target, opener->pid), opener->fd,
					       &info);
		struct file_lock held;
		for (struct span rest = buffer_span(&info), line; span_next_line(&rest, &line);) {
			if (!parse_lock(line, &held) || !is_in_the_way(held, wanted) ||
			    is_waiters_own(target, fd, opener, held, wanted) ||
			    !opener_is_current(target, opener))
				continue;
			if (held.taker == opener->pid)
				return opener->pid;
			add_once(&heirs, opener->pid);
		}
	}
	return process_tree_only_active(target, &heirs);
}

pid_t files_find_locker(struct openers *openers, struct target target, const struct task_call *call)
{
	struct open_file file;
	struct file_lock wanted;
	int fd = descriptor_of(call);
	if (!target.kind->system->describe(target, fd, &file) ||
	    !read_request(target, call, file, &wanted))
		return 0;
	pid_t pid = find_locker(target, fd, openers_of(openers, file), wanted);
	for (enum opener_search search = SEARCH_FAMILY; !pid && search <= SEARCH_LOCKERS; search++)
		if (openers_search(openers, target, file, search))
			pid = find_locker(target, fd, openers_of(openers, file), wanted);
	return pid;
}

// Returns false if the waiter's own process has that end: any of its threads could then use it.
static bool list_far_ends(struct target target, const struct task_call *call,
			  const opener_vec *openers, pid_vec *pids)
{
	const struct target_system *system = target.kind->system;
	CLEANUP(buffer_deinit) struct buffer info = {0};
	vec_for_each (opener, openers) {
		if (!opener_is_current(target, opener))
			continue;
		system->read_info(target_through(target, opener->pid), opener->fd, &info);
		uint64_t mode = descriptor_info_number(buffer_span(&info), "flags:", 8) & O_ACCMODE;
		if (!info.len || mode == (is_read(call) ? O_RDONLY : O_WRONLY))
			continue;
		if (system->has_thread(target, opener->pid))
			return false;
		add_once(pids, opener->pid);
	}
	return true;
}

pid_t files_find_far_end(struct openers *openers, struct target target,
			 const struct task_call *call)
{
	struct open_file file;
	CLEANUP(vec_deinit) pid_vec pids = {0};
	if (!target.kind->system->describe(target, descriptor_of(call), &file) ||
	    !list_far_ends(target, call, openers_of(openers, file), &pids))
		return 0;
	pid_t pid = process_tree_only_active(target, &pids);
	// A shell that has the end may have handed it to a new command since.
	struct task_call its_call;
	bool is_sure =
		pid && !(target.kind->system->read_call(target_through(target, pid), &its_call) &&
			 process_tree_is_child_wait(&its_call));
	if (is_sure || !openers_search(openers, target, file, SEARCH_FAMILY))
		return pid;
	pids.len = 0;
	return list_far_ends(target, call, openers_of(openers, file), &pids)
		       ? process_tree_only_active(target, &pids)
		       : 0;
}
