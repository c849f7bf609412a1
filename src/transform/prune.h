// transform/prune.h: cuts the leaf end off stacks. Patterns see names without their argument lists.
#pragma once

#include "transform/matcher.h"

// Applies the profile's own drop_frames and keep_frames: a frame that matches the first and not the
// second goes, with all that it calls. A pattern that is invalid is an error, and nothing is cut.
struct error *prune_dropped_frames(struct profile *profile);

// Cuts what the match nearest the leaf calls.
void prune_from(struct profile *view, struct matcher *matcher);

// Leaves each location with its outermost line only.
void prune_inlined_calls(struct profile *view);
