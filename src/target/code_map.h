// target/code_map.h: where one process has its code, kept up to date as it loads libraries and
// runs other programs.
#pragma once

#include "target/code_files.h"
#include "unwind/unwind.h"

// Generated code has no file, and all of it in a process counts as one region.
struct code_region {
	struct load_range range;
	struct code_file *file;
	uint32_t mapping;      // In the profile; NO_INDEX until a stack meets it.
	uint64_t head;	       // Where the process has the start of the file, or 0.
	uint64_t confirmation; // The last one that has looked at it.
};

// Addresses from which a file has been unloaded. Another may come and go there at any time.
struct reused_range {
	uint64_t start, limit;
	int64_t until; // On the monotonic clock.
};

enum { GENERATED_REGION = 0 };

struct code_map {
	pid_t inner_pid;
	struct code_files *files;
	struct unwind_space space; // Its tags are indexes of regions.
	VEC(struct code_region) regions;
	uint32_t program;   // The region of the main program, or NO_INDEX.
	uint64_t signature; // Of the executable lines of the maps.
	uint64_t version;   // Goes up with each change.
	int64_t next_check, next_search;
	uint64_t confirmations;
	VEC(struct reused_range) reused;
	const char *jit_map_refusal; // Why its perf-PID.map is not used.
};

// `files` must outlive the map.
void code_map_init(struct code_map *map, struct target target, struct code_files *files);
void code_map_deinit(struct code_map *map);

// Reads the maps of any live thread of the process. Returns whether its code has changed.
bool code_map_refresh(struct code_map *map, struct target target);

// Likewise, if that is due. A search is for after a stack that may have met code that we do not
// know.
bool code_map_check(struct code_map *map, struct target target);
bool code_map_search(struct code_map *map, struct target target);

// Looks in the process's memory whether the files that these frames lie in are still there. If not,
// the next search rebuilds the map. A process that has ended gives no reason for doubt.
bool code_map_confirm(struct code_map *map, struct target target, const unwind_frame_vec *frames);

// How many frames come before the first whose addresses were lately reused.
size_t code_map_count_settled(const struct code_map *map, const unwind_frame_vec *frames);

// These follow a fork, an exec and an mmap of a process that may have ended since. Its files are
// then sought through the root folder of the process `relative`.
void code_map_inherit(struct code_map *map, const struct code_map *parent);
void code_map_clear(struct code_map *map);
void code_map_add(struct code_map *map, struct target target, struct target relative,
		  const struct maps_line *line);

// Gives the generated region its file, if the process has begun to write one.
void code_map_find_jit_map(struct code_map *map, struct target target);
