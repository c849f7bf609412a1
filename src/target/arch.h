// target/arch.h: the system calls and registers of a live thread. See x86_64.c.
#pragma once

#include "target/task.h"

#define ARCH_NAME "x86-64"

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
