// target/maps.h: the lines of /proc/PID/maps.
#pragma once

#include <sys/types.h>

#include "object/elf/elf_file.h"

#define MAPS_DELETED " (deleted)"

struct maps_line {
	struct load_range range;
	bool is_executable;
	dev_t device;
	uint64_t inode; // 0 if no file lies behind it.
	struct span path;
};

// Takes the next line off `rest`. The result borrows from it.
bool maps_next(struct span *rest, struct maps_line *line_out);
