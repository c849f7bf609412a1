// runtime/python/layout.h: where a version of CPython keeps what we read, on x86-64.
#pragma once

#include "runtime/runtime.h"

// Offsets in bytes, each from the start of the struct that its name begins with.
struct python_offsets {
	uint32_t runtime_interpreters, runtime_gil;
	uint32_t interpreter_next, interpreter_threads, interpreter_modules, interpreter_gil;
	uint32_t thread_next, thread_interpreter, thread_pthread, thread_frame;
	uint32_t cframe_frame, cframe_previous;
	uint32_t frame_previous, frame_code, frame_instruction, frame_role, frame_globals,
		frame_copy;
	uint32_t code_name, code_file, code_first_line, code_lines, code_bytecode, code_copies;
	uint32_t object_type;
};

struct python_layout {
	unsigned minor; // The X of 3.X.
	bool is_free_threaded;
	uint64_t runtime; // The address of _PyRuntime.
	struct python_offsets at;
};

// The error names a version that we cannot read.
struct error *python_layout_find(const struct runtime_image *image, struct python_layout *layout);
