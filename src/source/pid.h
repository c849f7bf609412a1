// source/pid.h: pid:N, a wall-clock recording of a running process, and pid:N/cpu, one of its CPU
// time.
#pragma once

#include "source/source.h"

extern const struct source_kind pid_source;

// The time that a source of this kind asks for: "wall", "cpu", or a mistake. Borrowed.
struct span pid_source_time(const char *name);
