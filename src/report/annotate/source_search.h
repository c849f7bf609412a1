// report/annotate/source_search.h: finds and reads the source files that a profile names.
// Only regular files are opened.
#pragma once

#include "base/file.h"

// How sure it is that this is the file that was compiled.
enum source_trust {
	SOURCE_NAMED,  // Where the profile, the options, go.mod or a module's version say it is.
	SOURCE_GOROOT, // In the Go that is installed here, which may be another release.
	SOURCE_SUFFIX, // Only the end of its path is the same.
};

struct source_file {
	char *path;    // Where it was found, or NULL.
	char *problem; // Why it is not where it was named, or NULL.
	char *misfit;  // Once it has proved to be another version: what to say of that.
	enum source_trust trust;
	struct blob content;
	VEC(struct span) lines; // The first is line 1.
};

struct source_search {
	const char *trim_path;
	char *source_path; // The current folder, if none was given.
	char *goroot;	   // Or NULL.
	char *root;	   // Of the process that the profile was just taken from, or NULL.
};

// The paths are the options of these names, and `trim_path` is borrowed. `source` is the name of
// the profile's source.
void source_search_init(struct source_search *search, const char *source_path,
			const char *trim_path, struct span source);
void source_search_deinit(struct source_search *search);

// `shown` is the name in reports, and `recorded` the one in the profile, before any trimming.
void source_file_init(struct source_file *file, const struct source_search *search,
		      struct span shown, struct span recorded);
void source_file_deinit(struct source_file *file);

// The start of a path that is the sources of a release of Go, up to "/src/"; or else empty.
struct span source_go_release(struct span path);
