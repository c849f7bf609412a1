// source/gather.h: loads many sources on all cores, and merges them in the order given.
// It needs memory for the sums and for one input per thread, however many sources there are.
#pragma once

#include "source/program.h"
#include "source/source.h"

struct gather_request {
	const char *const *names; // A folder stands for the files in it.
	size_t name_count;
	const struct source_settings *settings;
	struct program_choice program;
	bool needs_all;	  // A source that fails is an error.
	bool labels_runs; // Of several sources, each is marked with RUN_LABEL_KEY.
	// Optional: before an error, it is lent what was loaded and cannot be had again.
	void (*rescue)(const void *context, struct profile *profile, struct diag *diag);
	const void *context;
};

struct gather_result {
	struct profile *profile; // The caller's. A lone source is left unmerged.
	bool has_transitory_source;
};

// A source that fails is a warning if another one loads. Sources that do not fit are an error.
struct error *gather_sources(const struct gather_request *request, struct diag *diag,
			     struct gather_result *result);
