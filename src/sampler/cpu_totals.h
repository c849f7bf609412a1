// sampler/cpu_totals.h: keeps the total of a CPU profile true. The kernel also counts the time of
// threads and children that were never seen, and what no stack has got goes to [unsampled].
// In wall mode these do nothing.
#pragma once

#include "sampler/recorder.h"

// Call it when the process has been listed, and in each tick before its threads are looked at.
void cpu_totals_read(struct recorder *recorder, struct process *process);

// Call it after the threads have been ended. At the end of the recording, parents must come first.
void cpu_totals_end_process(struct recorder *recorder, struct process *process, bool has_ended);

void cpu_totals_end(struct recorder *recorder);
