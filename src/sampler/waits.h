// sampler/waits.h: gives the time of a blocked thread to its lock, the holder and the holder's
// stack.
//
// A stack counts as the holder's only if the thread is seen to hold the lock while it stands there.
// A sleeping holder shows that at once. For one that runs, the time becomes a debt, which the next
// such stack of that thread pays.
#pragma once

#include "sampler/recorder.h"

void waits_deinit(struct waits *waits);

// The thread's blocked stack has just been read, and is still in the recorder.
void waits_find(struct recorder *recorder, struct thread *thread, const struct task_call *call);

// Takes the time up to a look that found the thread blocked. Returns a holder that runs and of
// which a snapshot is wanted, or NULL.
struct thread *waits_charge(struct recorder *recorder, struct thread *thread, struct weight weight);

// Where other time in its blocked stack goes.
struct stack_ref waits_labelled_stack(struct recorder *recorder, struct thread *thread);

// Pays what it can of a thread's debts, with a snapshot that has just come or else with its blocked
// stack.
void waits_pay(struct recorder *recorder, struct thread *thread, const struct stack_ref *running);

// A thread can be a holder between these two. The second closes the debts that involve it.
void waits_begin_thread(struct recorder *recorder, struct thread *thread);
void waits_end_thread(struct recorder *recorder, struct thread *thread);

// Closes all debts and forgets all indexes, before the stack table is rebuilt.
void waits_reset(struct recorder *recorder);
