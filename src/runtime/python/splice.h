// runtime/python/splice.h: puts Python's frames in place of the interpreter's, and keeps the native
// callers and callees around them.
#pragma once

#include "base/hash.h"
#include "object/elf/symbol_table.h"
#include "runtime/runtime.h"

// The native code of one interpreter.
struct python_splicer {
	uint64_t bias;
	struct code_range code; // Of the file that holds it, in the process.
	struct code_range loop; // Of the function that runs bytecode.
	struct number_map loop_callers;
	bool is_embedded; // The file also has a program's own code.
	symbol_vec symbols;
	struct arena names;
	unwind_frame_vec spliced;
};

void python_splicer_init(struct python_splicer *splicer, const struct runtime_image *image);
void python_splicer_deinit(struct python_splicer *splicer);

// Whether any frame is in the interpreter's file.
bool python_splicer_is_needed(const struct python_splicer *splicer, const struct stack *stack);

// Whether a native frame runs bytecode, so that Python frames are to be expected.
bool python_splicer_is_loop(const struct python_splicer *splicer, const struct unwind_frame *frame);
bool python_splicer_has_loop(const struct python_splicer *splicer, const struct stack *stack);

// Each of `scripts` has as its stack pointer an address in the native frame that runs it, or all
// have 0, and a native frame each. Returns false, and changes nothing, if the two do not fit.
bool python_splice(struct python_splicer *splicer, unwind_frame_vec *scripts, struct stack *stack);
