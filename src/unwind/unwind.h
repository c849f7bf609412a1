// unwind/unwind.h: from a thread's registers and stack bytes to the addresses of its callers.
// It does no I/O: the caller opens the files and supplies the memory. x86-64 only.
//
//	unwind_module_create(file, ...)	  once for each file; processes share it
//	unwind_space_map(&space, ...)	  for each executable mapping of a process
//	unwind(&space, &registers, ...)	  for each sample
#pragma once

#include "unwind/frames.h"

// Replaces the content of `frames` by the stack, the leaf first. The program counter and the stack
// pointer are enough, but with more registers it is faster and surer.
enum unwind_stop unwind(struct unwind_space *space, const struct registers *registers,
			const struct unwind_memory *memory, unwind_frame_vec *frames);

enum unwind_stop unwind_with(struct unwind_stepper stepper, struct unwind_space *space,
			     const struct registers *registers, const struct unwind_memory *memory,
			     unwind_frame_vec *frames);

// The name of the frame that is put at the root of a stack that is not complete.
#define UNWIND_INCOMPLETE_FRAME "[incomplete]"

// Completes "the stack is incomplete, because ...".
const char *unwind_stop_text(enum unwind_stop stop);
