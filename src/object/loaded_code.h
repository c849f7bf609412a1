// object/loaded_code.h: what Linux says about code that is in memory but in no file of ours.
#pragma once

#include "base/error.h"
#include "base/span.h"

// "[kernel.kallsyms]", which may be followed by the name of the symbol at the mapping's start.
#define KERNEL_MAPPING "[kernel.kallsyms]"

// Whether a mapping of this name has no file behind it, so that its code was made at run time.
// Runtimes that never have a page both writable and executable map theirs from a memory file.
bool loaded_code_is_generated(struct span path);

// The running kernel's build id, which is empty if it has none. The caller frees it.
struct error *loaded_code_kernel_build_id(char **build_id_out);
