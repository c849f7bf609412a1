// unwind/space.h: where one process has its code. All zeros is an empty space.
#pragma once

#include "base/hash.h"
#include "unwind/module.h"

struct unwind_region {
	uint64_t start, limit;
	uint64_t bias; // An address less this is the ELF address.
	struct unwind_module *module;
	uint32_t tag;
};

struct unwind_space {
	VEC(struct unwind_region) regions; // Sorted, and apart from each other.
	struct number_map checked_links;   // See unwind/links.h.
	// How often a stack had to be searched. A search passes over calls from code that is
	// missing here.
	uint64_t scans;
};

// Leaves the space empty.
void unwind_space_deinit(struct unwind_space *space);

// Adds an executable mapping in place of whatever it overlaps. The module must outlive the space.
// With NULL, as for generated code, or one that does not fit, frame pointers are followed.
// The tag is the caller's own, such as the index of a mapping, and comes back with each frame.
void unwind_space_map(struct unwind_space *space, struct load_range range,
		      struct unwind_module *module, uint32_t tag);

// NULL if the address lies in no region. Borrowed until the space changes.
const struct unwind_region *unwind_space_find(const struct unwind_space *space, uint64_t address);
