// runtime/hotspot/debug_info.h: the inlined calls and lines of compiled code.
#pragma once

#include "runtime/hotspot/code_blob.h"
#include "runtime/hotspot/methods.h"

// Sets the point's `key` and `has_record`. False if the compiler's records make no sense.
bool debug_info_describe(struct methods *methods, struct frame_names *names, struct jvm *jvm,
			 uint64_t pc, bool is_return, struct code_point *point);
