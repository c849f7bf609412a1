// runtime/hotspot/state.h: all that is kept for one JVM.
#pragma once

#include "runtime/hotspot/code_cache.h"
#include "runtime/hotspot/threads.h"

// A frame that has made a call. Its frame pointer matters only to interpreted code and stubs.
struct java_frame {
	uint64_t pc, sp, fp;
};

struct hotspot {
	uint32_t row;
	struct jvm jvm;
	struct code_cache code;
	struct objects objects;
	struct java_threads threads;
	struct number_map virtual_names; // The hashes of those that were given out.
	struct buffer virtual_name;

	// Of the walk in progress.
	struct snapshot *snapshot; // NULL between walks.
	bool runs_java;
	bool needs_hold;
	uint64_t virtual_thread; // Its object, if the stack is that of the one now mounted.
};

static inline void hotspot_add_frame(const struct hotspot *hotspot, uint32_t key, uint64_t sp,
				     unwind_frame_vec *frames)
{
	vec_push(frames, (struct unwind_frame){key, sp, hotspot->row, FRAME_SCRIPT});
}
