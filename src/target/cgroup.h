// target/cgroup.h: what the text of /proc/PID/cgroup says of a process.
#pragma once

#include <sys/types.h>

#include "base/buffer.h"

// Replaces the content of `text`. Returns false if the process is gone.
bool cgroup_read(pid_t pid, struct buffer *text);

// Whether it is in this cgroup or below it, in any hierarchy. The root is "", and the others are
// like "/system.slice".
bool cgroup_is_within(struct span text, const char *path);

// At most one of the two is set. They borrow from the text.
struct cgroup_owner {
	struct span container; // Its short id, as `docker ps` shows it, or an LXC container's name.
	struct span unit;      // The innermost service or scope of systemd.
};

struct cgroup_owner cgroup_find_owner(struct span text);
