// sampler/capture/short_lived.h: samples the CPU time of threads and processes that are too brief
// for ticks.
//
// While threads keep ending, those that may start others get events which their heirs inherit.
// An heir's clock starts at its birth, so the period must be short beside a life, and only closing
// the event frees an heir of it. So all events are replaced a few times a second, in rounds, and
// an heir that outlives its round is sampled like any other thread from then on.
#pragma once

#include "sampler/recorder.h"

// Takes in what the events have reported. It adds to the lists of threads and processes.
void short_lived_collect(struct recorder *recorder);

// Starts or ends a round if that is due. Call it just after a tick.
void short_lived_renew(struct recorder *recorder);

void short_lived_end(struct recorder *recorder);
