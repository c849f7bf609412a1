// target/live.h: a running process as a target. Reading it neither stops nor changes it.
#pragma once

#include "target/target.h"

// `tid` is any thread of the process.
struct target live_target(pid_t tid);
