// sampler/known_sleeps.h: where a thread has lately been found asleep.
#pragma once

#include "sampler/sink/stack_table.h"
#include "target/task.h"

struct known_sleep {
	uint64_t pc, sp;
	int64_t syscall;
	struct stack_ref stack; // None unless it was read whole while the thread slept.
};

// All zeros is empty. The latest comes last.
typedef VEC(struct known_sleep) known_sleep_vec;

void known_sleeps_add(known_sleep_vec *sleeps, const struct task_call *call,
		      struct stack_ref stack);

bool known_sleeps_has_stack(const known_sleep_vec *sleeps, struct stack_ref stack);

// The system call that a thread with these registers is in, if it has slept there. Else NO_SYSCALL.
int64_t known_sleeps_find_call(const known_sleep_vec *sleeps, const struct registers *registers);
