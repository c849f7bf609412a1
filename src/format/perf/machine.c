#include "format/perf/machine.h"

#include <sys/utsname.h>

#include "object/find/locate.h"
#include "object/loaded_code.h"
#include "runtime/table.h"

#define KERNEL_FILE "[kernel.kallsyms]"

enum { FILE_IDENTITY_BYTES = 24 };

void perf_machine_deinit(struct perf_machine *machine)
{
	vec_for_each (process, &machine->processes)
		unwind_space_deinit(&process->space);
	vec_for_each (module, &machine->modules)
		unwind_module_destroy(*module);
	vec_deinit(&machine->maps);
	vec_deinit(&machine->processes);
	number_map_deinit(&machine->process_by_pid);
	vec_deinit(&machine->thread_names);
	number_map_deinit(&machine->thread_by_tid);
	hash_index_deinit(&machine->mappings);
	vec_deinit(&machine->modules);
	number_map_deinit(&machine->module_by_file);
	unwind_space_deinit(&machine->kernel_programs);
}

static struct perf_process *find_process(struct perf_machine *machine, uint32_t pid)
{
	uint32_t index =
		number_map_intern(&machine->process_by_pid, pid, (uint32_t)machine->processes.len);
	if (index == machine->processes.len)
		vec_push(&machine->processes, {NO_INDEX, NO_INDEX});
	return &machine->processes.items[index];
}

static void restart_process(struct perf_machine *machine, uint32_t pid, uint32_t latest_map)
{
	struct perf_process *process = find_process(machine, pid);
	unwind_space_deinit(&process->space);
	*process = (struct perf_process){latest_map, NO_INDEX};
}

str_id perf_machine_thread_name(const struct perf_machine *machine, int32_t tid)
{
	uint32_t thread = number_map_get(&machine->thread_by_tid, (uint32_t)tid);
	if (thread != NO_INDEX)
		return machine->thread_names.items[thread];
	return tid == 0 ? profile_intern(machine->builder->profile, SPAN("swapper")) : 0;
}

static void name_thread(struct perf_machine *machine, uint32_t tid, str_id name)
{
	uint32_t thread = number_map_intern(&machine->thread_by_tid, tid,
					    (uint32_t)machine->thread_names.len);
	if (thread == machine->thread_names.len)
		vec_push(&machine->thread_names, 0);
	machine->thread_names.items[thread] = name;
}

static void follow_rename(struct perf_machine *machine, uint16_t misc, struct cursor *cur)
{
	uint32_t pid = cursor_u32(cur), tid = cursor_u32(cur);
	name_thread(machine, tid, perf_file_string(machine->file, cursor_rest(cur)));
	if (misc & PERF_RECORD_MISC_COMM_EXEC)
		restart_process(machine, pid, NO_INDEX);
}

static void follow_fork(struct perf_machine *machine, uint16_t misc, struct cursor *cur)
{
	uint32_t pid = cursor_u32(cur), parent_pid = cursor_u32(cur);
	uint32_t tid = cursor_u32(cur), parent_tid = cursor_u32(cur);
	name_thread(machine, tid, perf_machine_thread_name(machine, (int32_t)parent_tid));
	// perf makes up a fork for each task that ran before it, and lists their mappings itself.
	if (pid == tid && pid != parent_pid && !(misc & PERF_RECORD_MISC_FORK_EXEC))
		restart_process(machine, pid, find_process(machine, parent_pid)->latest_map);
}

static void follow_mapping(struct perf_machine *machine, const struct perf_record *record,
			   struct cursor *cur)
{
	struct profile *profile = machine->builder->profile;
	uint32_t pid = (uint32_t)cursor_u64(cur); // The tid is its other half.
	struct perf_map map = {.range.start = cursor_u64(cur), .mapping = NO_INDEX};
	map.range.limit = map.range.start + cursor_u64(cur);
	map.range.offset = cursor_u64(cur);
	if (record->type == PERF_RECORD_MMAP2) {
		struct span identity = cursor_take(cur, FILE_IDENTITY_BYTES);
		cursor_u64(cur); // Protection and flags.
		if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID && identity.len)
			map.build_id = perf_file_build_id(
				machine->file, span_head(span_skip(identity, sizeof(uint32_t)),
							 (uint8_t)identity.data[0]));
	}
	map.path = perf_file_string(machine->file, cursor_rest(cur));
	struct span path = profile_text(profile, map.path);
	unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	// The offset is the address of the symbol that follows the kernel's name.
	if (mode == PERF_RECORD_MISC_KERNEL && span_starts_with(path, KERNEL_FILE))
		machine->kernel = (struct mapping){
			.start = map.range.offset, .file = map.path, .build_id = map.build_id};
	if (mode != PERF_RECORD_MISC_USER || record->misc & PERF_RECORD_MISC_MMAP_DATA ||
	    cur->fault)
		return;

	map.is_generated = loaded_code_is_generated(path);
	if (map.is_generated) {
		AUTO_FREE char *jit_map = memory_printf("/tmp/perf-%u.map", pid);
		map.path = profile_intern(profile, span_of(jit_map));
	}
	struct perf_process *process = find_process(machine, pid);
	map.earlier = process->latest_map;
	process->latest_map = (uint32_t)machine->maps.len;
	vec_push(&machine->maps, map);
}

static void follow_kernel_symbol(struct perf_machine *machine, struct cursor *cur)
{
	struct load_range range = {.start = cursor_u64(cur)};
	range.limit = range.start + cursor_u32(cur);
	cursor_u16(cur); // Its kind.
	bool is_gone = cursor_u16(cur) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;
	unwind_space_map(&machine->kernel_programs, range, NULL,
			 is_gone ? 0 : perf_file_string(machine->file, cursor_rest(cur)));
}

void perf_machine_follow(struct perf_machine *machine, const struct perf_record *record)
{
	struct cursor cur = cursor_over(record->body);
	if (record->type == PERF_RECORD_COMM)
		follow_rename(machine, record->misc, &cur);
	else if (record->type == PERF_RECORD_FORK)
		follow_fork(machine, record->misc, &cur);
	else if (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2)
		follow_mapping(machine, record, &cur);
	else if (record->type == PERF_RECORD_KSYMBOL)
		follow_kernel_symbol(machine, &cur);
}

static str_id build_id_of(const struct perf_machine *machine, str_id path, str_id own)
{
	str_id listed = number_map_get(&machine->file->build_id_by_path, path);
	return own || listed == NO_INDEX ? own : listed;
}

static bool has_stack_copies(const struct perf_file *file)
{
	vec_for_each (event, &file->events)
		if (event->attr.sample_type & PERF_SAMPLE_STACK_USER)
			return true;
	return false;
}

// A file that cannot be used gives NULL. The symbolizer will meet it too, and say why.
static struct unwind_module *find_module(struct perf_machine *machine, const struct perf_map *map)
{
	if (map->is_generated)
		return NULL;
	str_id build_id = build_id_of(machine, map->path, map->build_id);
	uint32_t index =
		number_map_intern(&machine->module_by_file, number_pair(map->path, build_id),
				  (uint32_t)machine->modules.len);
	if (index == machine->modules.len) {
		const struct profile *profile = machine->builder->profile;
		struct binary_request request = {.path = profile_string(profile, map->path),
						 .build_id = profile_string(profile, build_id)};
		struct elf_file *file = NULL;
		if (has_stack_copies(machine->file))
			error_destroy(locate_binary(&request, &file));
		vec_push(&machine->modules,
			 file ? runtime_table_open_module(file, locate_debug_file(&request, file))
			      : NULL);
	}
	return machine->modules.items[index];
}

struct unwind_space *perf_machine_space(struct perf_machine *machine, int32_t pid)
{
	struct perf_process *process = find_process(machine, (uint32_t)pid);
	CLEANUP(vec_deinit) index_vec missing = {0};
	for (uint32_t i = process->latest_map; i != process->latest_in_space;
	     i = machine->maps.items[i].earlier)
		vec_push(&missing, i);
	for (; missing.len; missing.len--) {
		const struct perf_map *map = &machine->maps.items[vec_last(&missing)];
		unwind_space_map(&process->space, map->range, find_module(machine, map),
				 vec_last(&missing));
	}
	process->latest_in_space = process->latest_map;
	return &process->space;
}

// Processes that have the same part of a file share a mapping, wherever each has put it.
static uint32_t find_mapping(struct perf_machine *machine, const struct perf_map *map)
{
	struct profile *profile = machine->builder->profile;
	struct load_range range =
		map->is_generated ? (struct load_range){.limit = INT64_MAX} : map->range;
	struct mapping mapping = {.start = range.start,
				  .limit = range.limit,
				  .offset = range.offset,
				  .file = map->path,
				  .build_id = build_id_of(machine, map->path, map->build_id)};
	struct hash_probe probe =
		hash_index_probe(&machine->mappings, hash_mix(mapping.offset, mapping.file));
	for (uint32_t i; hash_index_next(&machine->mappings, &probe, &i);) {
		const struct mapping *known = &profile->mappings.items[i];
		if (known->file == mapping.file && known->build_id == mapping.build_id &&
		    known->offset == mapping.offset &&
		    known->limit - known->start == mapping.limit - mapping.start)
			return i;
	}
	hash_index_insert(&machine->mappings, &probe, (uint32_t)profile->mappings.len);
	return profile_add_mapping(profile, mapping);
}

uint32_t perf_machine_user_location(struct perf_machine *machine, const struct unwind_space *space,
				    uint64_t address)
{
	struct location location = {.address = address, .mapping = NO_INDEX};
	const struct unwind_region *region = space ? unwind_space_find(space, address) : NULL;
	if (region) {
		struct perf_map *map = &machine->maps.items[region->tag];
		if (map->mapping == NO_INDEX)
			map->mapping = find_mapping(machine, map);
		location.mapping = map->mapping;
		if (!map->is_generated)
			location.address +=
				machine->builder->profile->mappings.items[map->mapping].start -
				map->range.start;
	}
	return builder_location(machine->builder, location, NULL, 0);
}

// Pipes and compressed files have no build ids. Host and release show that it is this kernel.
static str_id build_id_if_running(const struct perf_file *file)
{
	struct utsname running;
	if (uname(&running) != 0 ||
	    !span_is(profile_text(file->profile, file->host), running.nodename) ||
	    !span_is(profile_text(file->profile, file->kernel_release), running.release))
		return 0;
	AUTO_FREE char *build_id = NULL;
	error_destroy(loaded_code_kernel_build_id(&build_id));
	return profile_intern(file->profile, span_of(build_id));
}

// It takes in the modules too, since one list of symbols names them all.
static uint32_t add_kernel_mapping(struct perf_machine *machine)
{
	struct profile *profile = machine->builder->profile;
	str_id path = profile_intern(profile, SPAN(KERNEL_FILE));
	struct mapping kernel = machine->kernel;
	kernel.build_id = build_id_of(machine, path, kernel.build_id);
	if (!kernel.build_id)
		kernel.build_id = build_id_if_running(machine->file);
	// Where perf was not told the kernel's place, any name would be a guess.
	if (!kernel.start)
		kernel = (struct mapping){.file = path};
	kernel.limit = UINT64_MAX;
	return profile_add_mapping(profile, kernel);
}

uint32_t perf_machine_kernel_location(struct perf_machine *machine, uint64_t address)
{
	const struct unwind_region *program = unwind_space_find(&machine->kernel_programs, address);
	if (program && program->tag)
		return builder_named_frame(machine->builder,
					   profile_text(machine->builder->profile, program->tag),
					   SPAN(""), 0);
	if (!machine->kernel_mapping_plus_one)
		machine->kernel_mapping_plus_one = add_kernel_mapping(machine) + 1;
	struct location location = {.address = address,
				    .mapping = machine->kernel_mapping_plus_one - 1};
	return builder_location(machine->builder, location, NULL, 0);
}
