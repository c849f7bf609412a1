// store/sample_kind.h: what a sample type's values mean over time.
#pragma once

#include "base/span.h"

enum sample_kind {
	SAMPLE_EVENTS,	 // What happened while the profile was taken, such as CPU time.
	SAMPLE_COUNTER,	 // Events too, but a server counts them from its program's start.
	SAMPLE_SNAPSHOT, // What existed at one moment, such as memory in use. These never add up.
};

enum sample_kind sample_kind_of(struct span type);

// Whether a server's page of this name, such as delta_heap, gives what was counted since its last
// fetch.
bool sample_kind_is_delta_page(struct span name);
