// target/process_filter.h: which processes are meant by all, name=REGEX or cgroup=PATH.
#pragma once

#include "base/error.h"
#include "base/span.h"

// All zeros means all.
struct process_filter {
	struct regex *name;
	char *cgroup; // As cgroup_is_within() takes it.
};

bool process_filter_recognizes(struct span text);

// The text is one that is recognized, and the filter is empty.
struct error *process_filter_parse(struct span text, struct process_filter *filter);
void process_filter_deinit(struct process_filter *filter);

// The kernel cuts a name to 15 bytes, so the base name of the program may match in its place.
bool process_filter_takes_name(const struct process_filter *filter, struct span name,
			       struct span program);
