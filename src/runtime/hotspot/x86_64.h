// runtime/hotspot/x86_64.h: HotSpot's frames and instructions on x86-64.
#pragma once

#include "runtime/hotspot/code_blob.h"
#include "runtime/hotspot/jvm.h"

// Words of an interpreted frame, from its frame pointer. The tables name only the first of those
// below it, but all have been the same since Java 9.
enum {
	SLOT_RETURN = 1,
	SLOT_LINK = 0,
	SLOT_SENDER_SP = -1,
	SLOT_METHOD = -3,
	SLOT_LOCALS = -7,
	SLOT_BYTECODE = -8,
	SLOT_LAST_FIXED = -9,
};

static inline uint64_t x86_slot(uint64_t fp, int slot)
{
	return fp + (uint64_t)((int64_t)slot * WORD_SIZE);
}

// What the interpreter and the adapters keep in registers.
enum {
	REGISTER_RETURN = 0,	 // rax: the return address, while arguments are moved.
	REGISTER_METHOD = 3,	 // rbx: the method that is being entered.
	REGISTER_LEFT_SP = 3,	 // rbx: the caller's sp, once a frame is taken down.
	REGISTER_SENDER_SP = 13, // r13: the caller's sp, until a frame is built.
	REGISTER_BYTECODE = 13,	 // r13: then the current bytecode,
	REGISTER_LEFT_PC = 13,	 // r13: and the return address once the frame is taken down.
};

// Whether a call ends at `pc`. The target is 0 if it is computed.
bool x86_call_before(struct heap *heap, uint64_t pc, uint64_t *target_out);

// How much of its frame interrupted code has on the stack.
enum frame_state {
	FRAME_ABSENT,  // Only the return address.
	FRAME_PUSHED,  // That, and the caller's frame pointer.
	FRAME_UNSAVED, // All of it, but the frame pointer is still in its register.
	FRAME_WHOLE,
};

enum frame_state x86_frame_state(struct heap *heap, const struct code_blob *blob, uint64_t pc);

// Where a method entry of the interpreter has set its frame pointer. The limit if it never does.
uint64_t x86_frame_start(struct heap *heap, struct code_range entry);

// Whether the interpreter has just taken a frame down, and has yet to pop the return address.
bool x86_has_left_frame(struct heap *heap, uint64_t pc);
