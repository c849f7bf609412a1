// target/kernel_stack.h: the kernel's frames below a thread's own.
#pragma once

#include "base/error.h"
#include "target/target.h"

// The leaf comes first. All zeros is empty.
struct kernel_stack {
	u64_vec addresses;  // Of a running thread, from a perf event.
	struct buffer text; // Of a blocked one, for kernel_stack_next_name().
};

// The error names the right that is missing.
struct error *kernel_stack_check_allowed(void);

// The stack holds only while the thread stays blocked.
void kernel_stack_read(struct kernel_stack *stack, pid_t tid);

// Takes the next function off the text.
bool kernel_stack_next_name(struct span *rest, struct span *name_out);

void kernel_stack_deinit(struct kernel_stack *stack);
