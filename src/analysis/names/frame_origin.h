// analysis/names/frame_origin.h: whose code a frame is, guessed from its name and its source file.
#pragma once

#include "base/span.h"

// From the least telling to the most.
enum frame_origin { ORIGIN_RUNTIME, ORIGIN_STANDARD_LIBRARY, ORIGIN_PROGRAM };

// It knows Go, C, C++, Rust, Java, Python and Node.js. `file` may be empty.
enum frame_origin frame_origin_guess(struct span name, struct span file);

// By the binary that it is in, which may be unknown.
enum frame_origin frame_origin_of_nameless(struct span binary);

// Whether a source file is of a language that a virtual machine runs.
bool frame_origin_is_script(struct span file);
