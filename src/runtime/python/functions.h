// runtime/python/functions.h: from a frame to its function and line. All zeros is empty.
#pragma once

#include "base/arena.h"
#include "runtime/python/frames.h"
#include "runtime/python/qualified_names.h"

// A code object's address is reused once it is freed, but hardly with all of these as they were.
struct python_code_identity {
	uint64_t name, file, lines, first_line;
};

struct python_code {
	struct python_code_identity identity;
	uint32_t function;
	struct buffer lines;
};

struct python_function {
	struct span name, file;
	int64_t first_line;
};

struct python_functions {
	uint64_t code_type;
	struct number_map code_by_address;
	VEC(struct python_code) codes;
	struct python_qualified_names qualified_names;

	// Equal ones are held once, so that code which is compiled over and over takes no room.
	struct hash_index index;
	VEC(struct python_function) items;
	struct arena texts;
};

void python_functions_deinit(struct python_functions *functions);

enum python_place { PYTHON_PLACE_FOUND, PYTHON_PLACE_HIDDEN, PYTHON_PLACE_INVALID };

// The key is for python_functions_line(). A hidden frame is one that tracebacks leave out too.
enum python_place python_functions_place(struct python_functions *functions,
					 struct python_heap *python,
					 const struct python_frame *frame, uint64_t *key_out);

struct script_line python_functions_line(const struct python_functions *functions, uint64_t key);
