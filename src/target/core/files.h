// target/core/files.h: the files that a dead process had mapped. Its core holds little more of
// them than their first page, by which a file here is known to be the same.
#pragma once

#include "base/file.h"
#include "object/find/debuginfod.h"
#include "target/core/dump.h"

// Where to look, besides the places of locate_binary(). Both are borrowed.
struct core_search {
	text_list binaries;
	struct debuginfod *servers; // Or NULL.
};

// Start from {path, head}.
struct core_file {
	struct span path; // As the core has it.
	struct span head; // What the core has of its first page.
	bool is_sought;
	char *found;   // Its path here, or NULL.
	char *problem; // Why a program or library was not found.
	bool has_build_id;
	struct blob content;
};

void core_file_deinit(struct core_file *file);

// Only the first call for a file does anything.
void core_file_seek(struct core_file *file, const struct core_search *search);

// The whole file, or nothing if it has not been found.
struct span core_file_content(struct core_file *file);

// Whether a mapping holds code, if the file's first one is at `base`. gdb does not say.
bool core_file_is_code(struct core_file *file, uint64_t base, struct load_range range);
