// target/core/core.h: a dead process as a target. A core names files, which are then opened, so it
// must be one that the user has chosen, and never one that came over the network.
#pragma once

#include "base/hash.h"
#include "target/core/files.h"
#include "target/target.h"

// Read-only for callers.
struct core {
	struct core_dump dump;
	struct core_search search;
	VEC(struct core_file) files;
	index_vec file_of;	   // By mapping.
	struct number_map threads; // By tid.
	struct buffer maps;
};

// `bytes` are unpacked, and must outlive the core. Call core_deinit() whether or not this fails.
struct error *core_init(struct core *core, struct span bytes, struct core_search search);
void core_deinit(struct core *core);

// Valid while the core stays where it is. `tid` is one of its threads.
struct target core_target(struct core *core, pid_t tid);

// The file behind a line of the maps, or NULL.
const struct core_file *core_file_of(const struct core *core, uint64_t inode);
