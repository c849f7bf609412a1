// wait/process_tree.h: the processes near a live one, and which of them it waits for.
#pragma once

#include "target/system.h"
#include "wait/wait.h"

// Appends its own process, its descendants, its parent and the parent's other descendants, in that
// order and up to a limit.
void process_tree_list(struct target target, pid_vec *pids);

// A process as the holder of something that belongs to no one thread of it.
struct holder process_tree_holder(struct target target, pid_t pid);

bool process_tree_is_child_wait(const struct task_call *call);

// The child that such a call waits for, or 0 if any of several would do.
pid_t process_tree_awaited_child(struct target target, const struct task_call *call);

// Of processes that share a descriptor, the only one that does not just wait for a child; or 0.
pid_t process_tree_only_active(struct target target, const pid_vec *pids);

// The number after a key such as "pos:" in the information on a descriptor, or 0.
uint64_t descriptor_info_number(struct span info, const char *key, unsigned base);
