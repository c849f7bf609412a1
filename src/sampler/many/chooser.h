// sampler/many/chooser.h: has a recording follow the processes that its filter takes, as they come,
// go, run other programs and move between cgroups.
//
// Each tick finds the newborns, which are visited less often as they age. A sweep, at least once a
// second, visits all.
#pragma once

#include "sampler/recorder.h"

// Before the first tick.
void chooser_begin(struct recorder *recorder);

// Around the looks of each tick. `sweeps` asks for a sweep even if none is due.
// Without a filter they do nothing.
void chooser_update(struct recorder *recorder, bool sweeps);
void chooser_settle(struct recorder *recorder);
