#include "target/proc.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"

enum { READ_SIZE = 8192 };

bool proc_read_fd(int fd, struct buffer *out)
{
	out->len = 0;
	for (;;) {
		char *room = buffer_reserve(out, READ_SIZE);
		ssize_t len = TEMP_FAILURE_RETRY(pread(fd, room, READ_SIZE, (off_t)out->len));
		if (len <= 0)
			return len == 0;
		out->len += (size_t)len;
	}
}

bool proc_read_path(const char *path, struct buffer *out)
{
	CLEANUP(file_closep) int fd = open(path, O_RDONLY | O_CLOEXEC);
	return fd >= 0 && proc_read_fd(fd, out);
}

char *proc_status_text(pid_t id, const char *key)
{
	AUTO_FREE char *path = memory_printf("/proc/%d/status", id);
	CLEANUP(buffer_deinit) struct buffer status = {0};
	proc_read_path(path, &status);
	for (struct span rest = buffer_span(&status), line; span_next_line(&rest, &line);)
		if (span_strip_prefix(&line, key))
			return span_to_string(span_trim(line));
	return memory_string("");
}

uint64_t proc_status_number(pid_t id, const char *key, unsigned base)
{
	AUTO_FREE char *text = proc_status_text(id, key);
	struct span rest = span_of(text);
	uint64_t number;
	return span_take_u64(&rest, base, &number) ? number : 0;
}

pid_t proc_inner_pid(pid_t pid)
{
	AUTO_FREE char *text = proc_status_text(pid, "NSpid:");
	int64_t inner = pid;
	for (struct span rest = span_of(text), word; span_next_word(&rest, &word);)
		span_to_i64(word, &inner);
	return (pid_t)inner;
}

bool proc_parse_stat(struct span line, int64_t fields[STAT_FIELD_COUNT])
{
	enum { FIRST_AFTER_NAME = 3 };
	line = span_skip(line, span_find_last_char(line, ')') + 1); // The name may hold anything.
	size_t next = FIRST_AFTER_NAME;
	for (struct span word; next < STAT_FIELD_COUNT && span_next_word(&line, &word); next++)
		if (!span_to_i64(word, &fields[next]))
			fields[next] = 0;
	return next == STAT_FIELD_COUNT;
}

// For a file of one short line, which takes one read. It is empty on failure.
static struct span read_short(int fd, char *room, size_t size)
{
	ssize_t len = TEMP_FAILURE_RETRY(pread(fd, room, size, 0));
	return (struct span){room, (size_t)MAX(len, 0)};
}

bool proc_read_stat(pid_t pid, struct proc_stat *stat_out)
{
	// The file of the whole process would add up all its threads.
	AUTO_FREE char *path = memory_printf("/proc/%d/task/%d/stat", pid, pid);
	CLEANUP(file_closep) int fd = open(path, O_RDONLY | O_CLOEXEC);
	char room[1024];
	struct span line = read_short(fd, room, sizeof(room));
	struct span name = span_skip(span_head(line, span_find_last_char(line, ')')),
				     span_find_char(line, '(') + 1);
	snprintf(stat_out->name, sizeof(stat_out->name), "%.*s", SPAN_ARG(name));
	return proc_parse_stat(line, stat_out->fields);
}

static int64_t clock_ticks_to_nanos(int64_t ticks)
{
	return ticks * (NANOS_PER_SECOND / sysconf(_SC_CLK_TCK));
}

bool proc_start_time(pid_t pid, int64_t *time_out)
{
	struct proc_stat stat;
	if (!proc_read_stat(pid, &stat))
		return false;
	*time_out = clock_wall() - clock_read(CLOCK_BOOTTIME) +
		    clock_ticks_to_nanos(stat.fields[STAT_START]);
	return true;
}

int64_t proc_stat_children_time(const struct proc_stat *stat)
{
	return clock_ticks_to_nanos(stat->fields[STAT_CHILDREN_USER] +
				    stat->fields[STAT_CHILDREN_SYSTEM]);
}

bool proc_children_time(pid_t pid, int64_t *time_out)
{
	struct proc_stat stat;
	if (!proc_read_stat(pid, &stat))
		return false;
	*time_out = proc_stat_children_time(&stat);
	return true;
}

bool proc_cpu_time(pid_t pid, int64_t *time_out)
{
	// The kernel's id for this clock. clock_getcpuclockid() would make a call to check it.
	enum { SCHEDULER_CLOCK = 2 };
	struct timespec used;
	if (clock_gettime((clockid_t)(~(unsigned)pid << 3 | SCHEDULER_CLOCK), &used) != 0)
		return false;
	*time_out = used.tv_sec * NANOS_PER_SECOND + used.tv_nsec;
	return true;
}

bool proc_is_alive(pid_t pid)
{
	return proc_status_number(pid, "Threads:", 10) > 1 ||
	       proc_status_number(pid, "VmSize:", 10);
}

pid_t proc_last_pid(int fd)
{
	char room[128];
	struct span line = span_trim(read_short(fd, room, sizeof(room)));
	int64_t pid;
	return span_to_i64(span_skip(line, span_find_last_char(line, ' ') + 1), &pid) ? (pid_t)pid
										      : 0;
}

void proc_list_numbers(int folder, pid_vec *numbers)
{
	int fd = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *listing = fd >= 0 ? fdopendir(fd) : NULL;
	if (!listing) {
		file_closep(&fd);
		return;
	}
	uint64_t number;
	for (const struct dirent *entry; (entry = readdir(listing));)
		if (span_to_u64(span_of(entry->d_name), 10, &number))
			vec_push(numbers, (pid_t)number);
	closedir(listing);
}
