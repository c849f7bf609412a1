// sampler/code_map.h: where one process has its code, kept up to date as it loads libraries and
// runs other programs.
#pragma once

#include "sampler/capture/snapshot.h"
#include "sampler/code_files.h"

// Generated code has no file, and all of it in a process counts as one region.
struct code_region {
	struct load_range range;
	struct code_file *file;
	uint32_t mapping; // In the profile; NO_INDEX until a stack meets it.
};

enum { GENERATED_REGION = 0 };

struct code_map {
	pid_t inner_pid;
	struct code_files *files;
	struct unwind_space space; // Its tags are indexes of regions.
	VEC(struct code_region) regions;
	uint32_t program;   // The region of the main program, or NO_INDEX.
	uint64_t signature; // Of the executable lines of the maps.
	int64_t next_check, next_search;
};

// `files` must outlive the map.
void code_map_init(struct code_map *map, pid_t pid, struct code_files *files);
void code_map_deinit(struct code_map *map);

// Reads the maps of any live thread of the process. Returns whether its code has changed.
bool code_map_refresh(struct code_map *map, pid_t tid);

// Refreshes it if that is due.
void code_map_check(struct code_map *map, pid_t tid);

// These follow a fork, an exec and an mmap of a process that may have ended since. Its files are
// then sought through the root folder of the process `relative`.
void code_map_inherit(struct code_map *map, const struct code_map *parent);
void code_map_clear(struct code_map *map);
void code_map_add(struct code_map *map, pid_t pid, pid_t relative, const struct maps_line *line);

// Gives the generated region its file, if the process has begun to write one.
void code_map_find_jit_map(struct code_map *map, pid_t tid);

// Unwinds, and refreshes the map when that is due or may help. The frames' tags hold until the
// next call.
enum unwind_stop code_map_unwind(struct code_map *map, struct snapshot *snapshot,
				 unwind_frame_vec *frames);
