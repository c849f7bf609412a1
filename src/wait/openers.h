// wait/openers.h: which processes have a file open. Only a search of their descriptors tells, so
// results are kept, and searches get a small share of the time. All zeros is empty.
#pragma once

#include "target/system.h"

struct opener {
	dev_t device;
	uint64_t inode;
	pid_t pid;
	int fd;
};

typedef VEC(struct opener) opener_vec;

enum { OPENERS_SLOTS = 256 };

struct openers {
	struct known_file {
		struct open_file file;
		opener_vec openers; // Those of one process are side by side.
		int64_t next_search[2];
	} slots[OPENERS_SLOTS];

	// All that the last search met. It serves the other threads of the process for a moment.
	opener_vec met;
	pid_t met_for;
	int64_t met_at;

	int64_t paid_until; // Searches so far have used up their share of the time until then.
};

void openers_deinit(struct openers *openers);

// As last seen: check one with opener_is_current(). Borrowed until the next call.
opener_vec *openers_of(struct openers *openers, struct open_file file);
bool opener_is_current(struct target target, const struct opener *opener);

enum opener_search { SEARCH_FAMILY, SEARCH_LOCKERS };

// Returns false if it is too soon for that.
bool openers_search(struct openers *openers, struct target target, struct open_file file,
		    enum opener_search search);
