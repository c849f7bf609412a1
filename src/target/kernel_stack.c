#include "target/kernel_stack.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "target/proc.h"

// Hidden addresses are all 0. So are those of the first symbols on some kernels, which are no code.
static bool can_see_addresses(void)
{
	CLEANUP(file_closep) int fd = open("/proc/kallsyms", O_RDONLY | O_CLOEXEC);
	char room[4096];
	for (ssize_t len; (len = read(fd, room, sizeof(room))) > 0;) {
		struct span text = {room, (size_t)len};
		if (span_contains(text, " T "))
			return !span_contains(text, "0000000000000000 T ");
	}
	return false;
}

struct error *kernel_stack_check_allowed(void)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	if (!proc_read_path("/proc/thread-self/stack", &text))
		return errno == ENOENT
			       ? error_new("this kernel has no /proc/PID/stack (CONFIG_STACKTRACE)")
			       : error_new("reading /proc/PID/stack takes root or CAP_SYS_ADMIN");
	if (!can_see_addresses())
		return error_new("/proc/kallsyms hides its addresses: that takes CAP_SYSLOG, and "
				 "kernel.kptr_restrict below 2");
	return NULL;
}

void kernel_stack_read(struct kernel_stack *stack, pid_t tid)
{
	AUTO_FREE char *path = memory_printf("/proc/%d/stack", tid);
	if (!proc_read_path(path, &stack->text))
		stack->text.len = 0;
}

// A line is "[<0>] NAME+0xOFFSET/0xSIZE [MODULE]".
bool kernel_stack_next_name(struct span *rest, struct span *name_out)
{
	for (struct span line, address, offset; span_next_line(rest, &line);)
		if (span_next_word(&line, &address) && span_next_word(&line, name_out)) {
			span_cut(*name_out, "+", name_out, &offset);
			return true;
		}
	return false;
}

void kernel_stack_deinit(struct kernel_stack *stack)
{
	vec_deinit(&stack->addresses);
	buffer_deinit(&stack->text);
}
