// runtime/v8/v8.h: the JavaScript frames of Node, or of a program that embeds it.
#pragma once

#include "runtime/runtime.h"

extern const struct runtime v8_runtime;
