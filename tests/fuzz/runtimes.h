// Walks the threads of a real, stopped program, and the input says how to damage what is read.
#pragma once

#include "base/span.h"

void fuzz_python(struct span input);
void fuzz_node(struct span input);
void fuzz_hotspot(struct span input);
void fuzz_go(struct span input);
