// source/pid.h: pid:N, a wall-clock recording of a running process.
#pragma once

#include "source/source.h"

extern const struct source_kind pid_source;
