// runtime/hotspot/continuation.h: the frames of a mounted virtual thread. When it is mounted, only
// its newest frames are copied to the carrier's stack. The last of them returns to a barrier, and
// its callers are still in the Java heap, in stack chunks.
#pragma once

#include "runtime/hotspot/state.h"

// For an address to return to.
bool continuation_is_barrier(const struct jvm *jvm, const struct code_point *point);

// For a walker on the barrier. Appends the frames in the heap, and finds the carrier's first.
bool continuation_step(struct hotspot *hotspot, struct walker *walker, unwind_frame_vec *frames,
		       struct java_frame *carrier_out);

// For a walker on a native wrapper. If a virtual thread starts there, notes which.
void continuation_note_entry(struct hotspot *hotspot, struct walker *walker,
			     const struct code_point *point);
