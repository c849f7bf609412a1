// model/pushed.h: the mark on a profile that was pushed to a server. Anyone may have written it, so
// no file that it names is opened, and no build id in it is looked up.
//
// The mark is a comment, which spools, stores and merges all keep.
#pragma once

#include "model/profile.h"

#define PUSHED_REFUSAL                                                                             \
	"files that a pushed profile names are never opened; download the profile, and open it "   \
	"where its code is"

void pushed_mark(struct profile *profile);
bool pushed_is_marked(const struct profile *profile);

// For a file that the user saves, and may then trust as far as any other.
void pushed_unmark(struct profile *profile);
