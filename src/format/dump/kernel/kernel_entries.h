// format/dump/kernel/kernel_entries.h: where the stacks of the Linux kernel start.
#pragma once

#include "base/span.h"

// Whether the function is entered from user space, or is the first of a kernel thread.
static inline bool kernel_entries_include(struct span name)
{
	static const char *const starts[] = {"entry_SYS",
					     "entry_INT80",
					     "ret_from_fork",
					     "ret_from_syscall",
					     "ret_fast_syscall",
					     "system_call",
					     "tracesys",
					     "child_rip",
					     "kernel_thread_helper",
					     "el0t_",
					     "el0_sync",
					     "secondary_startup_",
					     "common_startup_",
					     "__secondary_switched"};
	for (size_t i = 0; i < ARRAY_LEN(starts); i++)
		if (span_starts_with(name, starts[i]))
			return true;
	return false;
}
