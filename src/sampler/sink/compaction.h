// sampler/sink/compaction.h: keeps a recording that forgets its past from growing.
//
// The profile is built anew from what still has weight or is referred to. That renumbers its
// samples, locations, mappings and strings, so whatever keeps one beyond a tick must be listed in
// compaction.c.
#pragma once

#include "sampler/recorder.h"

// Call it between ticks. It acts each time that the profile has doubled, so its cost is constant
// for each sample.
void compaction_if_due(struct recorder *recorder);

// Likewise, at once.
void compaction_now(struct recorder *recorder);
