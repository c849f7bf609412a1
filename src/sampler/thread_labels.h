// sampler/thread_labels.h: what a thread is called, and the labels that its samples get.
#pragma once

#include "sampler/recorder.h"

void thread_labels_set_name(struct recorder *recorder, struct thread *thread, struct span name);

// Returns whether it has changed. A thread that is gone keeps the last one.
bool thread_labels_read_name(struct recorder *recorder, struct thread *thread);

// These open a sample with the thread's labels: one with only a mark, as for stack_table_open(), or
// one with recorder->stack. `call` is NULL for a running thread.
struct stack_ref thread_labels_open_marked(struct recorder *recorder, struct thread *thread,
					   unsigned outcome, const struct task_call *call);
struct stack_ref thread_labels_open_unwound(struct recorder *recorder, struct thread *thread,
					    const struct snapshot *snapshot,
					    const struct task_call *call);
