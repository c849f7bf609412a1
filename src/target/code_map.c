#include "target/code_map.h"

#include "base/clock.h"
#include "object/loaded_code.h"

// Reading the maps takes from microseconds to many milliseconds, so it is rationed by its cost.
// A check notices a library that has taken the place of another. A search follows a stack that
// may have met code that we do not know, and searches may come in bursts.
enum { CHECK_SPACING = 200, SEARCH_SPACING = 25 };
#define SEARCH_BURST NANOS_PER_SECOND

void code_map_init(struct code_map *map, struct target target, struct code_files *files)
{
	*map = (struct code_map){
		.inner_pid = target.kind->inner_tid(target), .files = files, .program = NO_INDEX};
	vec_push(&map->regions, (struct code_region){{.limit = INT64_MAX}, .mapping = NO_INDEX});
}

void code_map_deinit(struct code_map *map)
{
	unwind_space_deinit(&map->space);
	vec_deinit(&map->regions);
}

static uint64_t signature_of(struct span maps)
{
	uint64_t hash = 0;
	for (struct maps_line line; maps_next(&maps, &line);)
		if (line.is_executable)
			hash = hash_mix(hash_mix(hash, hash_bytes(&line.range, sizeof(line.range))),
					line.inode);
	return hash;
}

static bool has_file(const struct maps_line *line)
{
	return line->inode || span_is(line->path, "[vdso]");
}

static void add_region(struct code_map *map, const struct maps_line *line, struct code_file *file)
{
	if (!file || (!file->module && loaded_code_is_generated(line->path))) {
		unwind_space_map(&map->space, line->range, NULL, GENERATED_REGION);
		return;
	}
	unwind_space_map(&map->space, line->range, file->module, (uint32_t)map->regions.len);
	vec_push(&map->regions, (struct code_region){line->range, file, NO_INDEX});
}

void code_map_clear(struct code_map *map)
{
	unwind_space_deinit(&map->space);
	map->regions.len = GENERATED_REGION + 1;
	map->program = NO_INDEX;
	map->signature = 0;
	map->version++;
}

void code_map_inherit(struct code_map *map, const struct code_map *parent)
{
	code_map_clear(map);
	vec_append(&map->space.regions, parent->space.regions.items, parent->space.regions.len);
	vec_append(&map->regions, parent->regions.items + map->regions.len,
		   parent->regions.len - map->regions.len);
}

void code_map_add(struct code_map *map, struct target target, struct target relative,
		  const struct maps_line *line)
{
	struct code_file *file =
		has_file(line) ? code_files_open_by_path(map->files, target, line) : NULL;
	if (!file && line->inode)
		file = code_files_open_by_path(map->files, relative, line);
	if (file || !line->inode || loaded_code_is_generated(line->path))
		add_region(map, line, file);
	map->signature = 0;
	map->version++;
}

static void rebuild(struct code_map *map, struct target target, struct span maps)
{
	AUTO_FREE char *program = target.kind->program(target);
	code_map_clear(map);
	struct span rest = maps;
	for (struct maps_line line; maps_next(&rest, &line);) {
		if (!line.is_executable)
			continue;
		uint32_t next = (uint32_t)map->regions.len;
		add_region(map, &line,
			   has_file(&line) ? code_files_open(map->files, target, &line, maps)
					   : NULL);
		if (map->program == NO_INDEX && next < map->regions.len && program &&
		    span_is(line.path, program))
			map->program = next;
	}
}

void code_map_find_jit_map(struct code_map *map, struct target target)
{
	struct code_region *generated = &map->regions.items[GENERATED_REGION];
	if (!generated->file)
		generated->file = code_files_open_jit_map(map->files, target, map->inner_pid);
}

bool code_map_refresh(struct code_map *map, struct target target)
{
	int64_t started = clock_read(CLOCK_THREAD_CPUTIME_ID);
	CLEANUP(buffer_deinit) struct buffer maps = {0};
	// What a process leaves when it ends is empty, and its last samples need the old map.
	if (!target.kind->read_maps(target, &maps))
		return false;
	uint64_t signature = signature_of(buffer_span(&maps));

	int64_t cost = clock_read(CLOCK_THREAD_CPUTIME_ID) - started, now = clock_monotonic();
	map->next_check = now + CHECK_SPACING * cost;
	map->next_search = MAX(map->next_search, now - SEARCH_BURST) + SEARCH_SPACING * cost;
	code_map_find_jit_map(map, target);
	if (signature == map->signature)
		return false;
	rebuild(map, target, buffer_span(&maps));
	map->signature = signature;
	return true;
}

bool code_map_check(struct code_map *map, struct target target)
{
	return clock_monotonic() >= map->next_check && code_map_refresh(map, target);
}

bool code_map_search(struct code_map *map, struct target target)
{
	return clock_monotonic() >= map->next_search && code_map_refresh(map, target);
}
