// unwind/frames.h: what the unwinder reads, and what it makes of that.
#pragma once

#include "unwind/registers.h"
#include "unwind/space.h"

enum { UNWIND_MAX_DEPTH = 4096 };

struct unwind_memory {
	// A copy of the stack, usually from the stack pointer up. It may be empty.
	uint64_t start;
	struct span bytes;

	// Optional: reads all of `size` bytes that lie outside the copy, or returns false.
	bool (*read)(void *context, uint64_t address, void *out, size_t size);
	void *context;
	// The thread has run on since the copy, so the stack ends where the copy does.
	bool is_changing;
};

// Why a stack ends. All but the first mean that its outer frames are missing.
enum unwind_stop {
	UNWIND_COMPLETE,
	UNWIND_OUTSIDE_CODE,  // An address lies in no region of the space.
	UNWIND_NO_TABLE,      // Code has neither unwind tables nor a frame pointer.
	UNWIND_NO_MEMORY,     // The stack goes on beyond what can be read.
	UNWIND_LOST_REGISTER, // A frame depends on a register that is not known.
	UNWIND_INCONSISTENT,  // The stack contradicts the code, or changed while it was read.
	UNWIND_MOVED_ON, // The rest lies outside the copy, or in code that may have been replaced.
	UNWIND_TOO_DEEP,
	UNWIND_STOP_COUNT,
};

enum frame_kind {
	// For a caller the address is the return address less one, which lies within its call.
	// The tag is that of its region. Only the first frame can lie in none, and has NO_INDEX.
	FRAME_NATIVE,
	// The tag is the row of a runtime, and the address is a key that only that can name.
	FRAME_SCRIPT,
};

struct unwind_frame {
	uint64_t address;
	uint64_t sp; // Its own data lies from here up to its caller's.
	uint32_t tag;
	enum frame_kind kind;
};

typedef VEC(struct unwind_frame) unwind_frame_vec;

enum unwind_step {
	UNWIND_STEP_NATIVE, // The frame is not the stepper's, and nothing has changed.
	UNWIND_STEP_MOVED,  // The walker stands on the caller.
	UNWIND_STEP_ENDED,  // The stack ends here, and the walker says why.
};

// Gets the unwinder through frames that only a runtime understands. All zeros knows none.
struct unwind_stepper {
	enum unwind_step (*step)(void *context, struct walker *walker, unwind_frame_vec *frames);
	void *context;
};
