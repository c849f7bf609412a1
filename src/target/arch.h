// target/arch.h: the system calls and registers of a live thread. See x86_64.c.
#pragma once

#include <sys/types.h>

#include "unwind/registers.h"

#define ARCH_NAME "x86-64"

#define NO_SYSCALL (-1)

enum { SYSCALL_ARGUMENTS = 6 };

struct task_call {
	int64_t syscall;
	uint64_t arguments[SYSCALL_ARGUMENTS];
	int64_t result; // Only for a thread that we have stopped.

	struct registers registers;
};

// False in a build for another architecture, where nothing below is of use.
extern const bool arch_can_record;

void arch_set_syscall_arguments(struct registers *registers,
				const uint64_t arguments[SYSCALL_ARGUMENTS]);

// NULL for one that seldom blocks.
const char *arch_syscall_name(int64_t syscall);

// Whether it does next to nothing but wait.
bool arch_syscall_only_waits(int64_t syscall);

// For a thread in a ptrace stop. If the stop has made a system call fail with EINTR, this has the
// call restarted instead, unless a signal handler runs first.
bool arch_read_stopped_thread(pid_t tid, struct task_call *call_out);
