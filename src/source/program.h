// source/program.h: gives a profile's main mapping the binary that the command line names for it.
#pragma once

#include "base/diag.h"
#include "model/profile.h"

// The strings are borrowed.
struct program_choice {
	text_list binaries;
	const char *build_id; // For a mapping that has none; NULL or "" means unset.
	bool is_for_one; // There is one profile, so a binary of another build was meant for it.
};

// Among several profiles, one whose build id fits no binary keeps the path that it has.
// `diag` gets any doubts, and may be NULL.
void program_name(struct profile *profile, const struct program_choice *choice, struct diag *diag);
