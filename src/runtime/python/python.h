// runtime/python/python.h: CPython 3.9 to 3.14. Its frames lie on the heap, apart from the native
// stack, so a running thread is held while they are read.
#pragma once

#include "runtime/runtime.h"

extern const struct runtime python_runtime;
