// runtime/hotspot/frames.h: steps through the frames of generated code.
#pragma once

#include "runtime/hotspot/state.h"

// A frame that has made a call. Its frame pointer matters only to interpreted code and stubs.
struct java_frame {
	uint64_t pc, sp, fp;
};

// For a walker that stands in the code cache. If it returns false, the walker says why.
bool frames_step(struct hotspot *hotspot, struct walker *walker, unwind_frame_vec *frames);

// The key of an interpreted frame, from two of its slots. NO_INDEX if they do not fit each other.
uint32_t frames_interpreted_key(struct hotspot *hotspot, uint64_t method, uint64_t bytecode);
