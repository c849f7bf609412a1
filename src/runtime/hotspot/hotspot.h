// runtime/hotspot/hotspot.h: Java's frames, from OpenJDK's virtual machine.
#pragma once

#include "runtime/runtime.h"

extern const struct runtime hotspot_runtime;
