// source/kind.h: what each kind of source provides. Each is a row of the table in source.c.
#pragma once

#include <stdatomic.h>

#include "base/diag.h"
#include "model/profile.h"
#include "net/http_settings.h"
#include "store/store.h"

// The strings are borrowed; NULL or "" means unset.
struct source_settings {
	uint64_t max_input;
	int64_t seconds;	 // How long to profile a server or process; 0 or less means unset.
	int64_t timeout_seconds; // Likewise.
	const char *symbolize, *symbolize_skip; // For the files that only a recording can reach.
	const atomic_int *stop;	       // Optional: a recording ends early once this is not 0.
	bool children, native, kernel; // As for stacktop record.
	int64_t hz;		       // Likewise; 0 means unset.
	bool labels_cgroups;	       // Even of a lone process.
	text_list binaries; // Those of the command line, for a core to find its files among.
	// For a live view: the recording goes on until `stop`, and keeps its last so many
	// nanoseconds.
	struct handover *handover;
	int64_t last;
	bool ignores_times; // Nothing will ask for them, so readers may leave them out.
	struct http_settings http;
	const char *store;
	struct store_query query; // For every store: source, which brings its own selector.
};

struct source_kind {
	// Whether a name is of this kind. An existing file wins over all others.
	bool (*recognizes)(const char *name);
	// Fills an empty profile. Several threads may load at once. The caller puts the source's
	// name, as source_display_name() gives it, before errors and warnings.
	struct error *(*load)(const char *name, const struct source_settings *settings,
			      struct profile *profile, struct diag *diag);
	// Optional: the name without secrets, which the caller frees.
	char *(*display_name)(const char *name);
	bool waits;	    // It mostly waits, so many can be loaded at once.
	bool is_transitory; // It cannot be read again, so a copy is saved.
};
