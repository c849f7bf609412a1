// source/program.h: gives a profile's mappings the binaries that the command line names for them.
#pragma once

#include <stdatomic.h>

#include "base/diag.h"
#include "model/profile.h"

// The strings are borrowed. Several threads may use one at once.
struct program_choice {
	text_list binaries;
	atomic_bool *is_used; // By binary: some profile has taken it.
	const char *build_id; // For a main mapping that has none; NULL or "" means unset.
	bool is_for_one; // There is one profile, so a binary of another build was meant for it.
};

// A mapping takes the binary with its build id or, if it has none, the one whose path ends most
// like its own. Failing that, the main mapping takes one that is left over.
// Returns whether there was a doubt, which `diag` gets unless it is NULL.
bool program_name(struct profile *profile, const struct program_choice *choice, struct diag *diag);

void program_warn_of_unused(const struct program_choice *choice, struct diag *diag);
