#include "target/core/core.h"

#include <inttypes.h>
#include <sys/mman.h>

#include "object/elf/elfutils.h"

enum { HEAD_BYTES = 4096 };

// In the maps, a file's inode is its index plus one. The vdso is a file too: that of the core's
// kernel need not be ours.
#define VDSO_INODE UINT32_MAX

static void list_threads(struct target target, pid_vec *tids)
{
	const struct core *core = target.data;
	vec_for_each (thread, &core->dump.threads)
		vec_push(tids, thread->tid);
}

static struct core_file *file_behind(struct core *core, const struct core_mapping *mapping)
{
	return &core->files.items[core->file_of.items[mapping - core->dump.mappings.items]];
}

// What a process has not changed of a file is left out of its core.
static struct span bytes_at(struct core *core, uint64_t address)
{
	const struct core_segment *segment = core_dump_find_segment(&core->dump, address);
	if (segment && address - segment->start < segment->dumped)
		return core_dump_bytes_at(&core->dump, address);
	const struct core_mapping *mapping = core_dump_find_mapping(&core->dump, address);
	if (!mapping)
		return SPAN("");
	struct core_file *file = file_behind(core, mapping);
	core_file_seek(file, &core->search);
	struct span mapped = span_head(span_skip(core_file_content(file), mapping->range.offset),
				       mapping->range.limit - mapping->range.start);
	return span_skip(mapped, address - mapping->range.start);
}

static size_t read_memory(struct target target, uint64_t address, void *out, size_t size)
{
	size_t done = 0;
	for (struct span part;
	     done < size &&
	     (part = span_head(bytes_at(target.data, address + done), size - done)).len;
	     done += part.len)
		memcpy((char *)out + done, part.data, part.len);
	return done;
}

// gdb, if it is outside the container, writes its own ids. glibc's record of a thread has the inner
// one. Unlike musl's, it has its own address only in its first and third word.
static pid_t inner_tid(struct target target)
{
	enum { GLIBC_TID = 720 };
	const struct core *core = target.data;
	uint32_t index = number_map_get(&core->threads, (uint32_t)target.tid);
	uint64_t record = index == NO_INDEX ? 0 : core->dump.threads.items[index].pointer, words[4];
	pid_t tid;
	bool is_glibc = target_read(target, record, words, sizeof(words)) && words[0] == record &&
			words[2] == record && words[3] != record;
	return is_glibc && target_read(target, record + GLIBC_TID, &tid, sizeof(tid)) && tid > 0
		       ? tid
		       : target.tid;
}

static bool read_maps(struct target target, struct buffer *out)
{
	const struct core *core = target.data;
	out->len = 0;
	buffer_add(out, buffer_span(&core->maps));
	return true;
}

// Without a build id, only the mark keeps another file at the same path from lending its names.
static void add_path(struct buffer *out, const struct core_file *file)
{
	for (size_t i = 0; i < file->path.len; i++)
		buffer_add(out, file->path.data[i] == '\n' ? SPAN("\\012")
							   : (struct span){&file->path.data[i], 1});
	if (file->problem && !file->has_build_id && !span_ends_with(file->path, MAPS_DELETED))
		buffer_add_string(out, MAPS_DELETED);
}

static char *program(struct target target)
{
	struct core *core = target.data;
	const struct core_mapping *mapping = core_dump_find_mapping(&core->dump, core->dump.entry);
	if (!mapping)
		return NULL;
	struct buffer path = {0};
	add_path(&path, file_behind(core, mapping));
	return buffer_take_string(&path);
}

static char *local_path(UNUSED struct target target, const char *path)
{
	return memory_string(path);
}

static int open_mapped(struct target target, const struct maps_line *line)
{
	struct core *core = target.data;
	int fd = -1;
	if (line->inode == VDSO_INODE) {
		fd = memfd_create("vdso", MFD_CLOEXEC);
		if (file_write_all(fd, core_dump_bytes_at(&core->dump, core->dump.vdso)))
			file_closep(&fd);
	} else if (core->files.items[line->inode - 1].found) {
		error_destroy(file_open_regular(core->files.items[line->inode - 1].found, &fd));
	}
	return fd;
}

struct target core_target(struct core *core, pid_t tid)
{
	static const struct target_kind dead = {
		.list_threads = list_threads,
		.inner_tid = inner_tid,
		.read_maps = read_maps,
		.read_memory = read_memory,
		.program = program,
		.local_path = local_path,
		.open_mapped = open_mapped,
	};
	return (struct target){&dead, core, tid};
}

const struct core_file *core_file_of(const struct core *core, uint64_t inode)
{
	return inode - 1 < core->files.len ? &core->files.items[inode - 1] : NULL;
}

static void list_files(struct core *core)
{
	CLEANUP(number_map_deinit) struct number_map by_path = {0};
	vec_for_each (mapping, &core->dump.mappings) {
		uint64_t key = hash_bytes(mapping->path.data, mapping->path.len);
		uint32_t index = number_map_intern(&by_path, key, (uint32_t)core->files.len);
		if (index == core->files.len)
			vec_push(&core->files, {mapping->path});
		vec_push(&core->file_of, index);
		struct core_file *file = &core->files.items[index];
		if (!mapping->range.offset && !file->head.len)
			file->head = span_head(
				core_dump_bytes_at(&core->dump, mapping->range.start), HEAD_BYTES);
	}
}

static void start_line(struct buffer *maps, struct load_range range, bool is_code, uint64_t inode)
{
	buffer_printf(maps, "%" PRIx64 "-%" PRIx64 " r-%cp %" PRIx64 " 00:00 %" PRIu64 " ",
		      range.start, range.limit, is_code ? 'x' : '-', range.offset, inode);
}

static void add_file_lines(struct core *core)
{
	AUTO_FREE uint64_t *bases = NEW_ARRAY(uint64_t, core->files.len);
	vec_for_each (mapping, &core->dump.mappings) {
		struct core_file *file = file_behind(core, mapping);
		size_t index = (size_t)(file - core->files.items);
		struct load_range range = mapping->range;
		const struct core_segment *segment =
			core_dump_find_segment(&core->dump, range.start);
		// A small file has several segments in its first page, but one header that counts.
		bool is_next = mapping > core->dump.mappings.items &&
			       file_behind(core, mapping - 1) == file &&
			       mapping[-1].range.limit == range.start;
		if (!range.offset && !is_next)
			bases[index] = range.start;
		if (!segment || segment->is_executable || span_starts_with(file->head, ELFMAG))
			core_file_seek(file, &core->search);
		start_line(&core->maps, range,
			   segment ? segment->is_executable
				   : core_file_is_code(file, bases[index], range),
			   index + 1);
		add_path(&core->maps, file);
		buffer_add_char(&core->maps, '\n');
	}
}

static void add_other_lines(struct core *core)
{
	vec_for_each (segment, &core->dump.segments) {
		if (core_dump_find_mapping(&core->dump, segment->start))
			continue;
		bool is_vdso = segment->start == core->dump.vdso;
		start_line(&core->maps, (struct load_range){segment->start, segment->limit},
			   segment->is_executable, is_vdso ? VDSO_INODE : 0);
		buffer_add_string(&core->maps, is_vdso ? "[vdso]\n" : "\n");
	}
}

struct error *core_init(struct core *core, struct span bytes, struct core_search search)
{
	*core = (struct core){.search = search};
	TRY(elfutils_load()); // Without it no stack could be unwound.
	TRY(core_dump_parse(&core->dump, bytes));
	for (uint32_t i = 0; i < core->dump.threads.len; i++)
		number_map_intern(&core->threads, (uint32_t)core->dump.threads.items[i].tid, i);
	list_files(core);
	add_file_lines(core);
	add_other_lines(core);
	return NULL;
}

void core_deinit(struct core *core)
{
	vec_for_each (file, &core->files)
		core_file_deinit(file);
	vec_deinit(&core->files);
	vec_deinit(&core->file_of);
	number_map_deinit(&core->threads);
	buffer_deinit(&core->maps);
	core_dump_deinit(&core->dump);
}
