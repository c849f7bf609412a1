// sampler/blocked_stack.h: reads the stack of a sleeping thread, without stopping it.
#pragma once

#include "sampler/recorder.h"

// Leaves it in the account's `blocked`, and finds what the thread waits for.
void blocked_stack_read(struct recorder *recorder, struct thread *thread,
			const struct task_call *call);
