// object/demangle/demangle.h: makes C++ and Rust names readable, as pprof does.
#pragma once

#include "base/buffer.h"

enum demangle_mode {
	DEMANGLE_SIMPLE,    // Without parameters and template arguments.
	DEMANGLE_TEMPLATES, // Without parameters.
	DEMANGLE_FULL,
	DEMANGLE_NONE,
};

// Replaces the content of `out` by the readable form of a name. A C++ name that is readable already
// is shortened likewise. Returns false, quickly, if the name is to stay as it is.
bool demangle(struct buffer *out, struct span name, enum demangle_mode mode);

// Of a Rust name it leaves "Vec<>" and "drop::<>", but does not touch "<T as Trait>" or "for<'a>".
void demangle_empty_generic_lists(struct buffer *text);
