// runtime/go/go.h: Go. Its frames are native ones, with tables and stacks of its own.
#pragma once

#include "runtime/runtime.h"

extern const struct runtime go_runtime;
