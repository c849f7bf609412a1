// sampler/sampler.h: records the stacks of a running process, which needs no preparation.
// Threads that sleep are read from /proc and left alone. Running ones are sampled by a perf event,
// or else stopped for a moment. Several recordings can go on at once, each from its own thread.
#pragma once

#include "base/diag.h"
#include "model/profile.h"
#include "sampler/settings.h"

void recording_deinit(struct recording *recording);

// Whether anything can be recorded here. The next two check this themselves.
struct error *sampler_check_system(void);

// The process that a pid or a thread's id belongs to. The error says why it cannot be recorded.
struct error *sampler_find_process(int64_t id, pid_t *pid_out);

// Starts a command as a child, sought on PATH, but only if it can be recorded.
// The caller waits for it, and must have no other threads yet.
struct error *sampler_launch(const char *const *argv, pid_t *pid_out);

struct error *sampler_check_hz(int64_t hz);

// Whether the kernel's frames can be recorded. The error names the right that is missing.
struct error *sampler_check_kernel(void);

// Fills an empty profile with addresses, not yet with names.
// It raises the soft limit on open files, and gives SIGURG a handler that does nothing.
struct error *sampler_record(const struct sampler_settings *settings, struct profile *profile,
			     struct diag *diag, struct recording *recording);
