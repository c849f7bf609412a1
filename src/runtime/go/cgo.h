// runtime/go/cgo.h: the way from a C function back to the goroutine that called it, which is on
// another stack. x86-64 only.
#pragma once

#include "unwind/module.h"

// Where asmcgocall keeps its way back, as offsets from its stack pointer. A goroutine's stack can
// move, so its place there is kept as a depth below the top.
struct cgo_slots {
	bool has_goroutine; // Else the stack is the thread's own, and `place` holds an address.
	uint8_t goroutine, place;
	uint8_t stack_top; // An offset in the goroutine.
};

// Reads them from the instructions with which Go goes back to its own stack after a call to C.
// Returns false if the code starts with any others.
bool cgo_find_slots(struct span code, struct cgo_slots *slots_out);

// Moves the stack pointer of a walker in asmcgocall to the goroutine's stack.
bool cgo_find_stack(struct walker *walker);
