// format/perf/machine.h: the threads, processes and mappings of the recorded machine, as its
// records are replayed. It turns addresses into the profile's locations.
#pragma once

#include "format/perf/file.h"
#include "model/builder.h"
#include "unwind/space.h"

// One record of a mapping. A process is the list that ends in its latest, so a fork copies nothing.
struct perf_map {
	struct load_range range;
	str_id path, build_id;
	bool is_generated;
	uint32_t earlier; // Or NO_INDEX.
	uint32_t mapping; // In the profile; NO_INDEX until a sample needs it.
};

struct perf_process {
	uint32_t latest_map;
	uint32_t latest_in_space;
	struct unwind_space space; // Its tags are indexes of maps. Kept up only for samples.
};

// Start from {.file = file, .builder = builder}. Both stay the caller's.
struct perf_machine {
	const struct perf_file *file;
	struct builder *builder;

	VEC(struct perf_map) maps;
	VEC(struct perf_process) processes;
	struct number_map process_by_pid;
	index_vec thread_names;
	struct number_map thread_by_tid;
	struct hash_index mappings;
	VEC(struct unwind_module *) modules;
	struct number_map module_by_file;

	struct mapping kernel;
	uint32_t kernel_mapping_plus_one;
	struct unwind_space kernel_programs; // BPF and the like. The tags are their names.
};

void perf_machine_deinit(struct perf_machine *machine);

// Follows a record that is no sample. Those that change nothing here are ignored.
void perf_machine_follow(struct perf_machine *machine, const struct perf_record *record);

// 0 if it is unknown.
str_id perf_machine_thread_name(const struct perf_machine *machine, int32_t tid);

// The code of a process at present. Borrowed until the next record or space.
struct unwind_space *perf_machine_space(struct perf_machine *machine, int32_t pid);

// An address outside the space, which may be NULL, gets no mapping.
uint32_t perf_machine_user_location(struct perf_machine *machine, const struct unwind_space *space,
				    uint64_t address);
uint32_t perf_machine_kernel_location(struct perf_machine *machine, uint64_t address);
