// runtime/hotspot/code_cache.h: what the JVM's generated code at an address is. The JVM flushes
// code and uses its place again, so each walk checks what it finds here.
#pragma once

#include "runtime/hotspot/methods.h"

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

struct known_point {
	struct code_point point;
	uint32_t blob;
};

// All zeros is empty.
struct code_cache {
	struct frame_names names;
	struct methods methods;

	struct number_map blob_by_address, point_by_address;
	VEC(struct code_blob) blobs;
	VEC(struct known_point) points;
	VEC(struct code_range) method_entries; // The parts of the interpreter that build a frame.
};

void code_cache_deinit(struct code_cache *cache);

static inline bool code_cache_holds(const struct jvm *jvm, uint64_t address)
{
	return address >= jvm->code.start && address < jvm->code.limit;
}

// `is_return` says that `pc` is one to return to. False if no live code is there.
bool code_cache_find(struct code_cache *cache, struct jvm *jvm, uint64_t pc, bool is_return,
		     struct code_point *point_out);

// The method entry of the interpreter that holds `pc`, or NULL.
const struct code_range *code_cache_method_entry(struct code_cache *cache, struct jvm *jvm,
						 uint64_t pc);
