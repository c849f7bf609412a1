// symbolize/local.h: names addresses from files on this machine, and from debuginfod.
#pragma once

#include "codec/regex.h"
#include "symbolize/missing_symbols.h"

struct local_settings {
	const struct regex *skip; // Files to leave alone, or NULL.
	bool fast;		  // Symbol tables only, and no downloads.
	bool force;		  // Locations that have names are looked up too.
	int64_t timeout_seconds;
	struct open_binaries *binaries; // Optional.
};

// Gives each mapping the name of its file under $PPROF_BINARY_PATH, if there is one.
void local_rename_mappings(struct profile *profile, const struct regex *skip);

// Whatever stays nameless is explained in `gaps`.
void local_symbolize(struct profile *profile, const struct local_settings *settings,
		     struct missing_symbols *gaps, struct diag *diag);
