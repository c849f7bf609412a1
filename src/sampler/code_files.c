#include "sampler/code_files.h"

#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/file.h"
#include "object/find/locate.h"
#include "sampler/capture/snapshot.h"

enum { MAX_IMAGE_SIZE = 512 << 20 };

static void destroy_file(struct code_file *file)
{
	unwind_module_destroy(file->module);
	file_closep(&file->fd);
	free(file->path);
	free(file->rooted_path);
	free(file);
}

void code_files_deinit(struct code_files *files)
{
	vec_for_each (file, &files->items)
		destroy_file(*file);
	vec_deinit(&files->items);
}

static struct code_file *add_file(struct code_files *files, pid_t tid, struct span path)
{
	struct code_file *file = NEW(struct code_file);
	file->path = span_to_string(path);
	file->rooted_path = memory_printf("/proc/%d/root%s", tid, file->path);
	file->fd = -1;
	vec_push(&files->items, file);
	return file;
}

static bool hold(struct code_file *file, const char *path)
{
	CLEANUP(error_destroyp) struct error *err = file_open_regular(path, &file->fd);
	return !err && fstat(file->fd, &file->status) == 0;
}

static bool has_inode(const char *path, uint64_t inode)
{
	struct stat status;
	return stat(path, &status) == 0 && status.st_ino == inode;
}

static bool links_to(const char *link, const char *path)
{
	char target[PATH_MAX];
	ssize_t len = readlink(link, target, sizeof(target));
	return len > 0 && span_is((struct span){target, (size_t)len}, path);
}

// The first two ways lead to the very file, even if it is deleted, but the first needs privilege.
static void hold_mapped(struct code_file *file, pid_t tid, struct load_range range)
{
	AUTO_FREE char *mapped = memory_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, tid,
					       range.start, range.limit);
	AUTO_FREE char *program = memory_printf("/proc/%d/exe", tid);
	if (hold(file, mapped) || (links_to(program, file->path) && hold(file, program)))
		return;
	// After a chroot the maps have the path as we see it. On an overlay the inode may differ.
	hold(file, has_inode(file->path, file->inode) && !has_inode(file->rooted_path, file->inode)
			   ? file->path
			   : file->rooted_path);
}

// What a process has mapped of a file holds its unwind tables and build id, though no sections.
static struct error *open_image(const struct code_file *file, pid_t tid, struct span maps,
				struct elf_file **elf_out)
{
	CLEANUP(buffer_deinit) struct buffer image = {0};
	for (struct maps_line line; maps_next(&maps, &line);) {
		uint64_t size = line.range.limit - line.range.start, offset = line.range.offset;
		if (line.inode != file->inode || line.device != file->device ||
		    offset > MAX_IMAGE_SIZE || size > MAX_IMAGE_SIZE - offset)
			continue;
		if (offset + size > image.len)
			buffer_add_repeated(&image, '\0', offset + size - image.len);
		snapshot_read_remote(tid, line.range.start, image.data + offset, size);
		if (!span_starts_with(buffer_span(&image), ELFMAG))
			break;
	}
	if (image.len >= sizeof(Elf64_Ehdr)) {
		Elf64_Ehdr *header = (Elf64_Ehdr *)image.data;
		header->e_shoff = header->e_shnum = header->e_shstrndx = 0;
	}
	return elf_file_open_memory(buffer_span(&image), file->path, elf_out);
}

// A build may write a new program into the same inode between two runs of it.
static bool is_unchanged(const struct code_file *file)
{
	struct stat now;
	return fstat(file->fd, &now) != 0 || (now.st_mtim.tv_sec == file->status.st_mtim.tv_sec &&
					      now.st_mtim.tv_nsec == file->status.st_mtim.tv_nsec);
}

static struct code_file *find_known(const struct code_files *files, const struct maps_line *line)
{
	struct span undeleted = line->path;
	span_strip_suffix(&undeleted, MAPS_DELETED);
	vec_for_each (item, &files->items) {
		struct code_file *known = *item;
		if (known->inode == line->inode && known->device == line->device &&
		    (span_is(line->path, known->path) || span_is(undeleted, known->path)) &&
		    is_unchanged(known))
			return known;
	}
	return NULL;
}

static struct code_file *add_mapped(struct code_files *files, pid_t tid,
				    const struct maps_line *line)
{
	struct code_file *file = add_file(files, tid, line->path);
	file->device = line->device;
	file->inode = line->inode;
	return file;
}

// From its descriptor, or else from the memory that `maps` describe.
static void read_tables(struct code_file *file, pid_t tid, struct span maps)
{
	struct elf_file *elf = NULL;
	if (!file->inode)
		error_destroy(elf_file_open_vdso(&elf));
	else if (file->fd >= 0)
		error_destroy(elf_file_open_fd(file->fd, file->path, &elf));
	else
		error_destroy(open_image(file, tid, maps, &elf));
	struct binary_request request = {.path = file->path, .local_path = file->rooted_path};
	file->module = elf ? unwind_module_create(elf, locate_debug_file(&request, elf)) : NULL;
}

struct code_file *code_files_open(struct code_files *files, pid_t tid, const struct maps_line *line,
				  struct span maps)
{
	struct code_file *file = find_known(files, line);
	if (file)
		return file;
	file = add_mapped(files, tid, line);
	if (line->inode)
		hold_mapped(file, tid, line->range);
	read_tables(file, tid, maps);
	return file;
}

struct code_file *code_files_open_by_path(struct code_files *files, pid_t tid,
					  const struct maps_line *line)
{
	struct code_file *file = find_known(files, line);
	if (file)
		return file;
	file = add_mapped(files, tid, line);
	if (line->inode && !(hold(file, file->rooted_path) && file->status.st_ino == line->inode)) {
		destroy_file(file);
		files->items.len--;
		return NULL;
	}
	read_tables(file, tid, SPAN(""));
	return file;
}

struct code_file *code_files_open_jit_map(struct code_files *files, pid_t tid, pid_t inner_pid)
{
	AUTO_FREE char *path = memory_printf("/tmp/perf-%d.map", inner_pid);
	AUTO_FREE char *rooted = memory_printf("/proc/%d/root%s", tid, path);
	if (access(rooted, F_OK) != 0)
		return NULL;
	struct code_file *file = add_file(files, tid, span_of(path));
	hold(file, rooted);
	return file;
}

static bool leads_to(const char *path, const struct code_file *file)
{
	struct stat status;
	return stat(path, &status) == 0 && status.st_dev == file->status.st_dev &&
	       status.st_ino == file->status.st_ino;
}

char *code_file_local_path(const struct code_file *file)
{
	if (file->fd < 0 || leads_to(file->path, file))
		return NULL;
	// This way also leads to the debug files of a container.
	if (leads_to(file->rooted_path, file))
		return memory_string(file->rooted_path);
	return memory_printf("/proc/self/fd/%d", file->fd);
}
