// object/find/locate.h: finds the file of a mapping, and its debug files. The caller closes the
// results.
#pragma once

#include "base/file.h"
#include "object/elf/elf_file.h"
#include "object/find/debuginfod.h"

// NULL or "" means unknown.
struct binary_request {
	const char *path;	    // As the profile has it. "[vdso]" stands for our own vdso.
	const char *local_path;	    // Where it can be opened, if not at `path`.
	const char *build_id;	    // A file with another one is refused.
	struct debuginfod *servers; // NULL forbids downloads.
	bool needs_code;	    // The program is downloaded even if its debug file is at hand.
};

// Looks at the local path, under $PPROF_BINARY_PATH, at the path itself, and then by build id.
// It settles for a debug file if it finds no code. The error says why the likeliest file is of no
// use; the caller adds the path.
struct error *locate_binary(const struct binary_request *request, struct elf_file **file_out);

// Whether any folder of $PPROF_BINARY_PATH exists.
bool locate_has_search_path(void);

// The path of the file that locate_binary() would take from $PPROF_BINARY_PATH, or NULL.
// The caller frees it.
char *locate_in_search_path(const struct binary_request *request);

// A separate file with DWARF for `binary`, or else one with a symbol table, or NULL.
struct elf_file *locate_debug_file(const struct binary_request *request, struct elf_file *binary);

// The file into which dwz moved part of the DWARF of `debug`, or NULL. The name that `debug` has
// for it is borrowed, and NULL if it needs none.
struct elf_file *locate_shared_dwarf(const struct binary_request *request, struct elf_file *debug,
				     const char **name_out);

// Adds the paths at which a package of split DWARF may be. It opens none: a package has no build
// id.
void locate_list_packages(const struct binary_request *request, const struct elf_file *binary,
			  const struct elf_file *debug, string_vec *places);
