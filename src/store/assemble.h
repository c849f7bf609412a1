// store/assemble.h: puts the profile of a selection together from its sums, stacks and parts.
#pragma once

#include "store/selection.h"

struct assemble_request {
	const struct selection *selection; // It has at least one entry.
	text_list tag_options;		   // These two are as in struct store_query.
	bool wants_all_labels;
	// Reads everything, but does not ask that the profiles fit together as a merge does.
	bool is_trial;
};

// Fills an empty profile.
struct error *assemble_profile(struct store *store, const struct assemble_request *request,
			       struct profile *profile);
