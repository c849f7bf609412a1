// sampler/unstopped.h: reads the stack of a running thread that must not be stopped, where its
// runtime needs no registers for that. The thread stands still because we take its CPU.
#pragma once

#include "sampler/recorder.h"

// Fills the recorder's snapshot and stack, which lacks the native callees of the innermost script
// frame. Returns false if there is no such stack. `deadline` is as for capture_request().
bool unstopped_read(struct recorder *recorder, struct thread *thread, int64_t deadline);
