// collect/targets.h: what to collect, and under which labels.
#pragma once

#include "store/selector.h"

#define INSTANCE_LABEL "instance"

struct target {
	const char *source; // As source_kind_of() takes it, or a folder.
	store_labels labels;
	VEC(struct store_label) overrides; // The user's, in order, and with the empty ones.
	bool is_recording;		   // Its profiles get the labels of their processes too.
	bool lasts;	     // It profiles for as long as it is told to: CPU time, or a process.
	bool may_accumulate; // It is a URL, whose counters may run from the start of its program.
	bool wants_gc;	     // It is the heap of a bare host:port.
	uint64_t key;	     // Of the source and the labels.
	struct arena texts;
};

void target_deinit(struct target *target);

typedef VEC(struct target) target_vec;

void target_vec_deinit(target_vec *targets);

// `labels` override those that the source gets by itself, and one with an empty value removes it.
// A bare host:port becomes three targets. One that is there already is not added again.
struct error *targets_add(target_vec *targets, const char *source, const store_labels *labels);

// Adds the targets of a file in Prometheus's file_sd, as JSON or YAML. `labels` override its own.
struct error *targets_add_listed(target_vec *targets, struct span text, const store_labels *labels);

// Reads such a file. Unlike a mapped one, the copy is safe while the file is rewritten.
struct error *targets_read_file(const char *path, struct buffer *text);
