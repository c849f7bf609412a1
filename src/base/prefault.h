// base/prefault.h: has the kernel clear fresh memory on another core, while this one fills it.
#pragma once

#include <pthread.h>

#include "base/macros.h"

struct prefault {
	pthread_t thread;
	bool is_running;
};

// It does nothing for a small block. The block may be moved or freed meanwhile.
struct prefault prefault_begin(void *block, size_t bytes);
void prefault_end(struct prefault *prefault);
