// The fuzz target for /proc/PID/cgroup, whose names any user with a cgroup can choose.
#pragma once

#include "base/span.h"

void fuzz_cgroup(struct span input);
