// wait/files.h: waits on a descriptor of a live process: for a file's lock, or for a pipe.
#pragma once

#include "wait/openers.h"
#include "wait/wait.h"

// WAIT_FILE_LOCK, WAIT_PIPE or WAIT_NONE.
enum wait_kind files_find_wait(struct target target, const struct task_call *call,
			       struct open_file *file_out);

// The process whose lock is in the way of the call, or 0.
pid_t files_find_locker(struct openers *openers, struct target target,
			const struct task_call *call);

// The other process at the far end of the pipe, or 0 if there is not just one.
pid_t files_find_far_end(struct openers *openers, struct target target,
			 const struct task_call *call);
