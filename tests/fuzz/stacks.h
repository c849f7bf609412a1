// The fuzz target "unwind": any registers and stack, over the real code and tables of this program.
#pragma once

#include "base/span.h"

// Aborts if a frame lies outside the code, or if cached rules give another stack.
void fuzz_unwind(struct span input);
