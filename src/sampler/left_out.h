// sampler/left_out.h: notices that a process has children which its recording leaves out.
#pragma once

#include "sampler/recorder.h"

// Call it at the start and after each tick. It looks once a second, or now if `is_due`.
void left_out_check(struct recorder *recorder, bool is_due);
