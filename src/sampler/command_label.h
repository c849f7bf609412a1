// sampler/command_label.h: keeps a process's `command` label up to date.
#pragma once

#include "model/profile.h"
#include "target/command_line.h"

// All zeros has read nothing.
struct command_label {
	str_id label;	   // 0 if the process's name has to do.
	int64_t next_tick; // It is read once in a tick at most.
	uint64_t raw_hash;
	uint32_t changes;     // Of that, since the process got its name.
	int64_t steady_ticks; // If set, it is read only once in so many until it first changes.
	u64_vec known;	      // The hashes of its labels so far.
};

void command_label_deinit(struct command_label *command);

// `is_renamed` says that the process has a new name, as after an exec.
void command_label_update(struct command_label *command, pid_t pid, int64_t tick, bool is_renamed,
			  struct profile *profile);
