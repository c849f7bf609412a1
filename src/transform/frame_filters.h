// transform/frame_filters.h: the filters that go by the names of frames.
// Each says whether its pattern matched any location, used or not.
#pragma once

#include "transform/matcher.h"

struct name_filters {
	struct matcher focus, ignore, hide, show;
};

struct name_matches {
	bool focus, ignore, hide, show;
};

// These four act together: focus and ignore see the frames that hide and show remove.
struct name_matches frame_filters_apply(struct profile *view, struct name_filters *filters);

// Cuts the callers of the match nearest the root, and drops the samples without one.
bool frame_filters_show_from(struct profile *view, struct matcher *start);
