// symbolize/missing_symbols.h: collects why frames stayed nameless, and says so in a few lines.
// The warnings wait until every source of names has been tried, and count only what is left.
#pragma once

#include "base/diag.h"
#include "model/profile.h"

// Each has its own remedy.
enum gap_kind {
	GAP_NO_FILE,
	GAP_STRIPPED,
	GAP_OUTSIDE_CODE,
	GAP_GENERATED_CODE,
	GAP_JIT_MAP,
	GAP_KERNEL,
	GAP_KIND_COUNT,
};

// All zeros is empty.
struct missing_symbols {
	VEC(struct gap) items;
	struct number_map by_location;
};

void missing_symbols_deinit(struct missing_symbols *gaps);

// Gives the reason for those of the locations that are nameless. They are all of one file.
void missing_symbols_add(struct missing_symbols *gaps, const struct profile *profile,
			 const index_vec *locations, enum gap_kind kind, const char *reason);

// If it is to be brief, and all that is wrong is that files are stripped, that takes one line.
void missing_symbols_warn(struct missing_symbols *gaps, const struct profile *profile,
			  bool is_brief, struct diag *diag);

// Go's runtime gives a frame that it cannot name a function all the same, with an empty name,
// and symbolize/remote.c gives it one that is named by its address.
bool location_is_nameless(const struct profile *profile, const struct location *location);
