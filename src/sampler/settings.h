// sampler/settings.h: what a recording is asked for, and what it leaves beside its profile.
#pragma once

#include <stdatomic.h>
#include <sys/types.h>

#include "base/vec.h"
#include "model/strtab.h"
#include "target/process_filter.h"

enum sampler_mode { SAMPLER_WALL, SAMPLER_CPU };

enum { SAMPLER_DEFAULT_HZ = 99, SAMPLER_MAX_HZ = 10000 };

struct sampler_settings {
	pid_t pid; // From sampler_find_process() or sampler_launch(); 0 with a filter.
	enum sampler_mode mode;
	int64_t hz;
	int64_t duration; // In nanoseconds; 0 means until the process ends.
	int64_t last;	  // If not 0, only so many nanoseconds at the end are kept.
	const struct process_filter *filter; // For all the processes that it takes, or NULL.
	bool follows_children;
	bool hints_at_children; // If there are any, a warning says that they are left out.
	bool labels_cgroups;	// Samples get the label `unit` or `container`.
	bool native;		// No script frames, and threads in place of goroutines.
	bool kernel;		// The kernel's frames too.
	bool shows_progress;
	const atomic_int *stop;	   // Optional: the recording ends once this is not 0.
	struct handover *handover; // Optional: see sampler/sink/handover.h.
};

// A child starts out in its parent's cgroup.
static inline bool sampler_wants_children(const struct sampler_settings *settings)
{
	return settings->follows_children || (settings->filter && !settings->filter->name);
}

// The labels by which a store tells processes apart. The last two may be 0.
struct process_labels {
	str_id process, unit, container;
};

// All zeros is empty.
struct recording {
	int64_t samples;
	size_t threads, processes;
	double incomplete_share; // Of the weight, from 0 to 1.
	bool has_stopped_threads;
	// Of the processes that lived at its end, with samples or not. The strings are the
	// profile's.
	VEC(struct process_labels) living;

	// A child of the caller's that ends just as it is sampled is reaped by the sampler.
	bool has_reaped;
	int exit_status; // As a shell would give it.

	// Some mappings have a local path that leads here, so symbolize before these are closed.
	VEC(int) open_files;
};
