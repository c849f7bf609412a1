// object/demangle/printed_name.h: shortens a name that another tool has printed, mostly demangled
// already.
#pragma once

#include "object/demangle/demangle.h"

// As demangle(), but a readable C++ or Rust name becomes what its mangled form would, as far as
// the text tells. Names of other languages stay as they are.
bool printed_name_shorten(struct buffer *out, struct span name, enum demangle_mode mode);
