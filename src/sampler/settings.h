// sampler/settings.h: what a recording is asked for, and what it leaves beside its profile.
#pragma once

#include <stdatomic.h>
#include <sys/types.h>

#include "base/vec.h"

enum sampler_mode { SAMPLER_WALL, SAMPLER_CPU };

enum { SAMPLER_DEFAULT_HZ = 99, SAMPLER_MAX_HZ = 10000 };

struct sampler_settings {
	pid_t pid; // From sampler_find_process() or sampler_launch().
	enum sampler_mode mode;
	int64_t hz;
	int64_t duration; // In nanoseconds; 0 means until the process ends.
	int64_t last;	  // If not 0, only so many nanoseconds at the end are kept.
	bool follows_children;
	bool native; // No script frames, and threads in place of goroutines.
	bool kernel; // The kernel's frames too.
	bool shows_progress;
	const atomic_int *stop;	   // Optional: the recording ends once this is not 0.
	struct handover *handover; // Optional: see sampler/sink/handover.h.
};

// All zeros is empty.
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
