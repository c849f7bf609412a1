// The fuzz target for core files.
#pragma once

#include "base/span.h"

// A core, plain or compressed: its threads are unwound, and their waits found.
void fuzz_core(struct span input);
