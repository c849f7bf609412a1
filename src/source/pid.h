// source/pid.h: recordings of a running process: pid:N by the wall clock, pid:N/cpu by CPU time.
// pid:N/now is one look.
#pragma once

#include "source/kind.h"

extern const struct source_kind pid_source;

// The time that a source of this kind asks for: "wall", "cpu", "now", or a mistake. Borrowed.
struct span pid_source_time(const char *name);

// Names are looked up once all sources are merged, as the options say. That is too late for files
// that can only be reached through the process or the recording, so this names those at once.
struct error *pid_name_passing_files(struct profile *profile, const struct source_settings *source,
				     struct diag *diag);
