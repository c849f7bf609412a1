// symbolize/jit_map.h: the perf-PID.map files in which JIT compilers name their code.
#pragma once

#include "base/error.h"
#include "object/frames.h"

bool jit_map_is_path(const char *path);

// Fills an empty list. The addresses are those of the process. Anyone can write in /tmp, so unless
// the map `is_vouched_for`, it must be our own or root's.
struct error *jit_map_find_frames(const char *path, bool is_vouched_for, const uint64_t *addresses,
				  size_t count, struct frame_list *list);
