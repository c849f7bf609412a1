// transform/label_frames.h: -tagroot and -tagleaf, which turn labels into frames.
#pragma once

#include "base/diag.h"
#include "model/profile.h"

// Each list of keys is separated by commas, outermost first. A new frame is named by the sample's
// values for its key, with numbers in `unit`, and has the key as its file.
void label_frames_add(struct profile *view, const char *root_keys, const char *leaf_keys,
		      const char *unit, struct diag *diag);
