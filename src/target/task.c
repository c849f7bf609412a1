#include "target/task.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

int task_open_folder(pid_t pid)
{
	AUTO_FREE char *path = memory_printf("/proc/%d/task", pid);
	return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

void task_init(struct task *task, pid_t tid, int folder, int file_budget)
{
	*task = (struct task){.tid = tid, .folder = folder, .file_budget = file_budget};
	for (size_t i = 0; i < TASK_FILE_COUNT; i++)
		task->files[i] = -1;
}

void task_deinit(struct task *task)
{
	for (size_t i = 0; i < TASK_FILE_COUNT; i++)
		file_closep(&task->files[i]);
}

static int open_file(struct task *task, enum task_file file)
{
	static const char *const names[] = {"schedstat", "syscall", "comm", "children",
					    "stat",	 "status",  "io"};
	if (task->files[file] < 0) {
		char path[32];
		snprintf(path, sizeof(path), "%d/%s", task->tid, names[file]);
		task->files[file] = openat(task->folder, path, O_RDONLY | O_CLOEXEC);
	}
	return task->files[file];
}

static void release_file(struct task *task, enum task_file file)
{
	if (task->files[file] >= task->file_budget)
		file_closep(&task->files[file]);
}

// For the short files. On failure errno says why.
static bool read_line(struct task *task, enum task_file file, char *room, size_t size,
		      struct span *line_out)
{
	int fd = open_file(task, file);
	ssize_t len = fd < 0 ? -1 : TEMP_FAILURE_RETRY(pread(fd, room, size, 0));
	release_file(task, file);
	*line_out = (struct span){room, len > 0 ? (size_t)len - 1 : 0};
	return len >= 0;
}

// Decimal, or hex after "0x". Returns how many there were.
static size_t parse_numbers(struct span text, uint64_t *numbers, size_t max)
{
	size_t count = 0;
	for (struct span word; count < max && span_next_word(&text, &word); count++) {
		unsigned base = span_strip_prefix(&word, "0x") ? 16 : 10;
		if (!span_to_u64(word, base, &numbers[count]))
			break;
	}
	return count;
}

bool task_read_times(struct task *task, struct task_times *times_out)
{
	char room[80];
	struct span line;
	uint64_t numbers[3];
	if (!read_line(task, TASK_TIMES, room, sizeof(room), &line) ||
	    parse_numbers(line, numbers, ARRAY_LEN(numbers)) != ARRAY_LEN(numbers))
		return false;
	*times_out = (struct task_times){(int64_t)numbers[0], (int64_t)numbers[1], numbers[2]};
	return true;
}

bool task_read_usage(struct task *task, struct task_usage *usage_out)
{
	char room[1024];
	struct span line;
	int64_t fields[STAT_FIELD_COUNT];
	if (!read_line(task, TASK_STAT, room, sizeof(room), &line) ||
	    !proc_parse_stat(line, fields))
		return false;
	int64_t policy = fields[STAT_POLICY];
	*usage_out = (struct task_usage){
		.user = fields[STAT_USER],
		.system = fields[STAT_SYSTEM],
		.cpu = (int)fields[STAT_PROCESSOR],
		.is_real_time =
			policy != SCHED_OTHER && policy != SCHED_BATCH && policy != SCHED_IDLE,
		.has_memory = fields[STAT_VIRTUAL_SIZE] != 0,
	};
	return true;
}

// For lines of the form "KEY NUMBER".
static bool find_number(struct span text, const char *key, unsigned base, uint64_t *number_out)
{
	for (struct span line; span_next_line(&text, &line);)
		if (span_strip_prefix(&line, key))
			return span_to_u64(span_trim(line), base, number_out);
	return false;
}

bool task_read_sleeps(struct task *task, uint64_t *count_out)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	proc_read_fd(open_file(task, TASK_STATUS), &text);
	release_file(task, TASK_STATUS);
	return find_number(buffer_span(&text), "voluntary_ctxt_switches:", 10, count_out);
}

bool task_read_writes(struct task *task, struct task_writes *writes_out)
{
	char room[256];
	struct span text;
	return read_line(task, TASK_IO, room, sizeof(room), &text) &&
	       find_number(text, "syscw:", 10, &writes_out->calls) &&
	       find_number(text, "wchar:", 10, &writes_out->bytes);
}

bool task_read_descriptor(struct task *task, int fd, struct task_descriptor *descriptor_out)
{
	AUTO_FREE char *link = memory_printf("%d/fd/%d", task->tid, fd);
	AUTO_FREE char *path = memory_printf("%d/fdinfo/%d", task->tid, fd);
	CLEANUP(file_closep) int info = openat(task->folder, path, O_RDONLY | O_CLOEXEC);
	CLEANUP(buffer_deinit) struct buffer text = {0};
	return proc_read_fd(info, &text) &&
	       find_number(buffer_span(&text), "flags:", 8, &descriptor_out->flags) &&
	       fstatat(task->folder, link, &descriptor_out->status, 0) == 0;
}

// The line is "running", "NUMBER ARGUMENTS SP PC", or "-1 SP PC" outside a system call.
enum task_state task_read_state(struct task *task, struct task_call *call_out)
{
	char room[256];
	struct span line, first;
	if (!read_line(task, TASK_SYSCALL, room, sizeof(room), &line)) {
		struct task_usage usage; // A hidden thread stays so as a zombie.
		bool is_hidden = errno == EPERM || errno == EACCES;
		return is_hidden && task_read_usage(task, &usage) && usage.has_memory ? TASK_HIDDEN
										      : TASK_ENDED;
	}
	*call_out = (struct task_call){0};
	if (!span_next_word(&line, &first) || !span_to_i64(first, &call_out->syscall))
		return TASK_RUNNING;

	uint64_t numbers[SYSCALL_ARGUMENTS + 2];
	size_t count = parse_numbers(line, numbers, ARRAY_LEN(numbers));
	if (count < 2 || numbers[count - 1] == 0)
		return TASK_ENDED;
	call_out->syscall = MAX(call_out->syscall, NO_SYSCALL);
	if (count == ARRAY_LEN(numbers)) {
		memcpy(call_out->arguments, numbers, sizeof(call_out->arguments));
		arch_set_syscall_arguments(&call_out->registers, numbers);
	}
	registers_set(&call_out->registers, REGISTER_SP, numbers[count - 2]);
	registers_set(&call_out->registers, REGISTER_PC, numbers[count - 1]);
	return TASK_BLOCKED;
}

bool task_read_name(struct task *task, char room[TASK_NAME_SIZE], struct span *name_out)
{
	return read_line(task, TASK_NAME, room, TASK_NAME_SIZE, name_out);
}

bool task_can_read_children(void)
{
	return access("/proc/thread-self/children", F_OK) == 0;
}

void task_read_children(struct task *task, pid_vec *children)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	proc_read_fd(open_file(task, TASK_CHILDREN), &text);
	release_file(task, TASK_CHILDREN);
	int64_t pid;
	for (struct span rest = buffer_span(&text), word; span_next_word(&rest, &word);)
		if (span_to_i64(word, &pid))
			vec_push(children, (pid_t)pid);
}
