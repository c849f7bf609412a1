// sampler/census.h: follows processes and threads as they come and go.
#pragma once

#include "sampler/recorder.h"

// Starts to follow the process that was asked for. Returns false if it is gone.
bool census_begin(struct recorder *recorder);

// Observes the active threads, and up to `quiet_turns` of the quiet ones.
// Returns false once the process that was asked for has ended.
bool census_tick(struct recorder *recorder, size_t quiet_turns);

// Settles the accounts of all threads, and forgets them.
void census_end(struct recorder *recorder);
