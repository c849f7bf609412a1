// sampler/access.h: whether a process can be recorded, and what to change if it cannot.
#pragma once

#include <sys/types.h>

#include "base/error.h"

struct error *access_check(pid_t pid);
