// format/legacy/drop_lists.h: legacy formats cannot say which frames belong to the profiler itself.
#pragma once

#include "model/profile.h"

enum drop_list { DROP_SIGNAL_HANDLERS, DROP_ALLOCATORS, DROP_UNLOCKING };

// Sets the profile's drop_frames and keep_frames.
void drop_list_apply(struct profile *profile, enum drop_list list);
