// runtime/hotspot/code_blob.h: a piece of the JVM's generated code, and an address in one.
#pragma once

#include "base/macros.h"

enum blob_kind {
	BLOB_COMPILED,	     // By C1, C2 or Graal.
	BLOB_NATIVE_WRAPPER, // It calls a native method.
	BLOB_INTERPRETER,
	BLOB_ADAPTER,  // It moves arguments between interpreted and compiled code.
	BLOB_DISPATCH, // It chooses a virtual call's target, and jumps there.
	BLOB_ROUTINES, // Hand-written functions such as arraycopy.
	BLOB_STUB,     // All the rest.
};

struct code_blob {
	enum blob_kind kind;
	uint64_t address, code, limit;
	uint64_t frame_complete; // Where the prologue ends.
	uint32_t frame_size;	 // In bytes, with the return address. 0 if it is not fixed.
	uint32_t key;		 // Its name, with the line on which a method starts.
	uint64_t fingerprint, checked_in_walk;
};

// One address in a blob.
struct code_point {
	struct code_blob blob;
	uint32_t key;
	bool has_record; // The compiler describes this very address: it follows a call or a poll.
	bool follows_call;
	uint64_t call_target; // 0 if it is computed.
	// A deoptimized frame returns here. Its true address is at this offset in the frame.
	bool is_deopt_handler;
	uint32_t original_pc;
};
