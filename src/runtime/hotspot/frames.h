// runtime/hotspot/frames.h: steps through the frames of generated code.
#pragma once

#include "runtime/hotspot/state.h"

// For a walker that stands in the code cache. If it returns false, the walker says why.
bool frames_step(struct hotspot *hotspot, struct walker *walker, unwind_frame_vec *frames);
