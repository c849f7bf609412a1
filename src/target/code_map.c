#include "target/code_map.h"

#include "base/clock.h"
#include "object/loaded_code.h"

// Reading the maps takes from microseconds to many milliseconds, so it is rationed by its cost.
// A check notices a library that has taken the place of another. A search follows a stack that
// may have met code that we do not know, and searches may come in bursts.
enum { CHECK_SPACING = 200, SEARCH_SPACING = 25, SPACING_OF_MANY = 50 };
#define SEARCH_BURST NANOS_PER_SECOND
#define REUSED_FOR (5 * NANOS_PER_SECOND)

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
	vec_deinit(&map->reused);
}

static void note_reuse(struct code_map *map, struct load_range range)
{
	int64_t now = clock_monotonic();
	size_t kept = 0;
	vec_for_each (old, &map->reused)
		if (old->until > now && (old->start != range.start || old->limit != range.limit))
			map->reused.items[kept++] = *old;
	map->reused.len = kept;
	vec_push(&map->reused, (struct reused_range){range.start, range.limit, now + REUSED_FOR});
}

size_t code_map_count_settled(const struct code_map *map, const unwind_frame_vec *frames)
{
	int64_t now = map->reused.len ? clock_monotonic() : 0;
	size_t count = frames->len;
	vec_for_each (range, &map->reused)
		for (size_t i = 0; i < count && range->until > now; i++)
			if (frames->items[i].kind == FRAME_NATIVE &&
			    frames->items[i].address - range->start < range->limit - range->start)
				count = i;
	return count;
}

enum presence { STILL_THERE, UNMAPPED, REPLACED };

static enum presence find_presence(const struct code_region *region, struct target target)
{
	char head[CODE_FILE_MAX_HEAD];
	if (!region->head || !region->file->head_size)
		return STILL_THERE;
	if (!target_read(target, region->head, head, region->file->head_size))
		return UNMAPPED;
	return hash_bytes(head, region->file->head_size) == region->file->head_hash ? STILL_THERE
										    : REPLACED;
}

bool code_map_confirm(struct code_map *map, struct target target, const unwind_frame_vec *frames)
{
	bool is_confirmed = true;
	map->confirmations++;
	vec_for_each (frame, frames) {
		if (frame->kind != FRAME_NATIVE || frame->tag == NO_INDEX)
			continue;
		struct code_region *region = &map->regions.items[frame->tag];
		if (region->confirmation == map->confirmations)
			continue;
		region->confirmation = map->confirmations;
		enum presence presence = find_presence(region, target);
		if (presence == STILL_THERE)
			continue;
		// If the program has gone too, by its end or an exec, that was after the snapshot.
		if (presence == UNMAPPED &&
		    (map->program == NO_INDEX ||
		     find_presence(&map->regions.items[map->program], target) == UNMAPPED))
			return true;
		note_reuse(map, region->range);
		map->signature = 0;
		is_confirmed = false;
	}
	return is_confirmed;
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
	map->confirmations = parent->confirmations;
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

static bool still_has(const struct code_map *map, const struct code_region *old)
{
	const struct unwind_region *now = unwind_space_find(&map->space, old->range.start);
	return now && map->regions.items[now->tag].file == old->file;
}

static void rebuild(struct code_map *map, struct target target, struct span maps)
{
	AUTO_FREE char *program = target.kind->program(target);
	CLEANUP(vec_deinit) VEC(struct code_region) old = {0};
	vec_append(&old, map->regions.items, map->regions.len);
	uint32_t old_program = map->program;
	code_map_clear(map);
	struct span rest = maps;
	struct maps_line first = {0}; // Of a file.
	for (struct maps_line line; maps_next(&rest, &line);) {
		if (line.inode && !line.range.offset)
			first = line;
		if (!line.is_executable)
			continue;
		uint32_t next = (uint32_t)map->regions.len;
		add_region(map, &line,
			   has_file(&line) ? code_files_open(map->files, target, &line, maps)
					   : NULL);
		if (next == map->regions.len)
			continue;
		if (line.inode == first.inode && line.device == first.device)
			map->regions.items[next].head = first.range.start;
		if (map->program == NO_INDEX && program && span_is(line.path, program))
			map->program = next;
	}
	if (old_program == NO_INDEX ||
	    !still_has(map, &old.items[old_program])) { // It has run exec.
		map->reused.len = 0;
		return;
	}
	vec_for_each (region, &old)
		if (region->file && region != &old.items[GENERATED_REGION] &&
		    !still_has(map, region))
			note_reuse(map, region->range);
}

void code_map_find_jit_map(struct code_map *map, struct target target)
{
	struct code_region *generated = &map->regions.items[GENERATED_REGION];
	if (!generated->file)
		generated->file = code_files_open_jit_map(map->files, target, map->inner_pid,
							  &map->jit_map_refusal);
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
	map->next_check = now + CHECK_SPACING * cost * (map->files->are_many ? SPACING_OF_MANY : 1);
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
