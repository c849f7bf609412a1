// target/code_files.h: the programs and libraries that a recording has met. Each is opened on
// sight and held, since by the end it may be unloaded, deleted or out of reach. All zeros is empty.
#pragma once

#include <sys/stat.h>

#include "target/target.h"
#include "unwind/module.h"

enum { CODE_FILE_MAX_HEAD = 4096 };

struct code_file {
	dev_t device; // These two as the maps have them.
	uint64_t inode;
	char *path;
	char *rooted_path;	      // Through the root folder of the process.
	struct unwind_module *module; // NULL if it is no ELF file, or cannot be had.
	int fd;			      // Or -1.
	struct stat status;	      // Of the descriptor.
	int copy_fd;		      // Of its content when it was opened, or -1.
	bool is_jit_map;
	int64_t used_at; // See code_files_evict().

	// Its first bytes hold its headers and build id, which tell it from other files in memory.
	size_t head_size; // 0 if they are not known.
	uint64_t head_hash;
};

struct code_files {
	VEC(struct code_file *) items;
	bool is_brief; // They are needed for a moment, in which none will be overwritten.
	bool are_many; // They are those of many processes, so copies and checks are rationed.
	// Takes over a file and its debug file, as unwind_module_create() does.
	struct unwind_module *(*open_module)(struct elf_file *file, struct elf_file *debug);
};

void code_files_deinit(struct code_files *files);

// The caller has set `used_at` to `now`, on the monotonic clock, in each file that is referred to.
// Of the others, a few stay for a while, as their programs may run again. Returns whether any went.
bool code_files_evict(struct code_files *files, int64_t now);

// The file behind one line of the `maps` of a thread. Borrowed.
struct code_file *code_files_open(struct code_files *files, struct target target,
				  const struct maps_line *line, struct span maps);

// Likewise where the mapping may be gone. NULL unless the file is known, or still lies at its path
// under the root folder of the target.
struct code_file *code_files_open_by_path(struct code_files *files, struct target target,
					  const struct maps_line *line);

// The perf-PID.map in which a process names its generated code, or NULL if it has none yet.
// `refusal_out` is set to static text if there is a file that is not its own.
struct code_file *code_files_open_jit_map(struct code_files *files, struct target target,
					  pid_t inner_pid, const char **refusal_out);

// Where the file, as it was, can be opened now, or NULL if that is at its own path or nowhere. The
// result may lead to a descriptor. The caller frees it.
char *code_file_local_path(const struct code_file *file);
