// source/pid.h: recordings of a running process: pid:N by the wall clock, pid:N/cpu by CPU time.
#pragma once

#include "source/kind.h"

extern const struct source_kind pid_source;

// The time that a source of this kind asks for: "wall", "cpu", or a mistake. Borrowed.
struct span pid_source_time(const char *name);
