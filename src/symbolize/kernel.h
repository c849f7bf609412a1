// symbolize/kernel.h: names kernel frames from /proc/kallsyms, if they are the running kernel's.
#pragma once

#include "base/error.h"
#include "model/profile.h"
#include "object/frames.h"

// Fills an empty list.
struct error *kernel_find_frames(const struct profile *profile, const struct mapping *mapping,
				 const uint64_t *addresses, size_t count, struct frame_list *list);
