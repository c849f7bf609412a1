// source/pid.h: recordings of running processes: pid:N by the wall clock, pid:N/cpu by CPU time.
// pid:N/now is one look. In place of N, a filter takes many processes: see target/process_filter.h.
#pragma once

#include "sampler/settings.h"
#include "source/kind.h"

#define PID_PREFIX "pid:"

extern const struct source_kind pid_source;

// What follows the prefix. All zeros is empty.
struct pid_name {
	int64_t id;
	bool has_filter; // In place of the id.
	struct process_filter filter;
	bool has_time;
	const char *time; // "wall", "cpu" or "now".
};

// Call pid_name_deinit() whether or not this fails.
struct error *pid_name_parse(const char *text, struct pid_name *name);
void pid_name_deinit(struct pid_name *name);

// Checks that it can be recorded, and sets the pid or the filter, which is borrowed.
struct error *pid_name_resolve(const struct pid_name *name, struct sampler_settings *settings);

// The time that a source of this kind asks for: "wall", "cpu" or "now".
const char *pid_source_time(const char *source);
bool pid_source_is_many(const char *source);

// As sampler_record(): the frames have no names yet. It closes any handover.
struct error *pid_source_record(const char *source, const struct source_settings *settings,
				struct profile *profile, struct diag *diag,
				struct recording *recording);

// Names are looked up once all sources are merged, as the options say. That is too late for files
// that can only be reached through the process or the recording, so this names those at once.
struct error *pid_name_passing_files(struct profile *profile, const struct source_settings *source,
				     struct diag *diag);
