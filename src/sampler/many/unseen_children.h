// sampler/many/unseen_children.h: keeps the CPU time of processes that came and went between two
// ticks. The kernel adds a child's time to the count of whoever waits for it. What is left of that
// count, less the time of the children that we know, goes to [children].
#pragma once

#include "sampler/recorder.h"

// Takes a new reading of that count.
void unseen_children_note(struct recorder *recorder, struct listed_process *parent,
			  int64_t children_clock);

// After a sweep. Those that are gone must no longer be followed.
void unseen_children_place(struct recorder *recorder);
