// target/access.h: whether a process can be recorded, and what to change if it cannot.
#pragma once

#include <sys/types.h>

#include "base/error.h"

// Whether any process can be.
struct error *access_check_system(void);

struct error *access_check(pid_t pid);

// The same, but it is quick: a tracer is no obstacle, and a process that has ended may pass.
struct error *access_check_readable(pid_t pid);

// The process that a pid or a thread's id belongs to, if it can be recorded.
struct error *access_find_process(int64_t id, pid_t *pid_out);

// What to do to be allowed perf events, as in "record as root".
const char *access_perf_remedy(void);
