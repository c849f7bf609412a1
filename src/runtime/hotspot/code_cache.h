// runtime/hotspot/code_cache.h: what the JVM's generated code at an address is. The JVM flushes
// code and uses its place again, so each walk checks what it finds here.
#pragma once

#include "runtime/hotspot/code_blob.h"
#include "runtime/hotspot/methods.h"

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

// The key of an interpreted frame, from two of its slots. NO_INDEX if they do not fit each other.
uint32_t code_cache_interpreted_key(struct code_cache *cache, struct jvm *jvm, uint64_t address,
				    uint64_t bytecode);
