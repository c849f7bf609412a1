// sampler/sampler.h: records the stacks of a running process, which needs no preparation.
// Threads that sleep are read from /proc and left alone. Running ones are sampled by a perf event,
// or else stopped for a moment. Several recordings can go on at once, each from its own thread.
#pragma once

#include <stdatomic.h>
#include <sys/types.h>

#include "base/diag.h"
#include "model/profile.h"

enum sampler_mode { SAMPLER_WALL, SAMPLER_CPU };

enum { SAMPLER_DEFAULT_HZ = 99, SAMPLER_MAX_HZ = 10000 };

struct sampler_settings {
	pid_t pid; // From sampler_find_process() or sampler_launch().
	enum sampler_mode mode;
	int64_t hz;
	int64_t duration; // In nanoseconds; 0 means until the process ends.
	bool follows_children;
	bool shows_progress;
	const atomic_int *stop; // Optional: the recording ends once this is not 0.
};

// What a recording leaves beside its profile. All zeros is empty.
struct recording {
	int64_t samples;
	size_t threads, processes;
	double incomplete_share; // Of the weight, from 0 to 1.
	bool has_stopped_threads;

	// A child of the caller's that ends just as it is sampled is reaped by the sampler.
	bool has_reaped;
	int exit_status; // As a shell would give it.

	// Some mappings have a local path that leads here, so symbolize before these are closed.
	VEC(int) open_files;
};

void recording_deinit(struct recording *recording);

// The process that a pid or a thread's id belongs to. The error says why it cannot be recorded.
struct error *sampler_find_process(int64_t id, pid_t *pid_out);

// Starts a command as a child, sought on PATH, but only if it can be recorded.
// The caller waits for it, and must have no other threads yet.
struct error *sampler_launch(const char *const *argv, pid_t *pid_out);

// Fills an empty profile with addresses, not yet with names.
// It raises the soft limit on open files, and gives SIGURG a handler that does nothing.
struct error *sampler_record(const struct sampler_settings *settings, struct profile *profile,
			     struct diag *diag, struct recording *recording);
