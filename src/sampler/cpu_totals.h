// sampler/cpu_totals.h: keeps the total of a CPU profile true. The kernel also counts the time of
// threads and children that were never seen, and what no stack has got goes to [unsampled].
// In wall mode these do nothing.
#pragma once

#include "sampler/recorder.h"

// Call it when the process has been listed, and in each tick before its threads are looked at.
// Returns false if the process is gone.
bool cpu_totals_read(struct recorder *recorder, struct process *process);

// For a recording that is drained: the first comes before the looks of that tick, the second after.
void cpu_totals_read_children(struct recorder *recorder);
void cpu_totals_flush(struct recorder *recorder);

// Call it after the threads have been ended. At the end of the recording, parents must come first.
void cpu_totals_end_process(struct recorder *recorder, struct process *process, bool has_ended);

void cpu_totals_end(struct recorder *recorder);

// Gives [children] the time that a process's unseen children have used since `from`.
void cpu_totals_place_children(struct recorder *recorder, pid_t parent, int64_t from,
			       int64_t nanos);

// How far the kernel's count of children can fall short.
int64_t cpu_totals_rounding(void);
