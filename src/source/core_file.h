// source/core_file.h: core files. They name files to open, so they are no format of the reader
// table, which also takes what comes over the network: only a local file gets here.
#pragma once

#include "base/file.h"
#include "source/kind.h"

// The limit on the size of a file: `max_input`, but none for a core, which is only mapped.
uint64_t core_file_limit(int fd, uint64_t max_input);

// It may replace the blob's content.
struct error *core_file_load(struct blob *content, const struct source_settings *settings,
			     struct profile *profile, struct diag *diag);
