#include "target/code_files.h"

#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"
#include "object/find/locate.h"

#define UNUSED_KEPT_FOR (120 * NANOS_PER_SECOND)

enum { MAX_IMAGE_SIZE = 512 << 20, MAX_COPY_SIZE = 64 << 20, RATION_OF_COPIES = 32 << 20 };
enum { MOST_UNUSED = 32 };

static void destroy_file(struct code_file *file)
{
	unwind_module_destroy(file->module);
	file_closep(&file->fd);
	file_closep(&file->copy_fd);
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

// A deleted file takes up its room on the disk for as long as it is held.
static bool may_be_met_again(const struct code_file *file)
{
	struct stat status;
	return !file->is_jit_map && fstat(file->fd, &status) == 0 && status.st_nlink > 0;
}

static int compare_last_uses(const void *left, const void *right, UNUSED void *context)
{
	const struct code_file *const *a = left, *const *b = right;
	return COMPARE((*b)->used_at, (*a)->used_at);
}

bool code_files_evict(struct code_files *files, int64_t now)
{
	vec_sort(&files->items, compare_last_uses, NULL);
	size_t count = files->items.len, unused = 0;
	files->items.len = 0;
	for (size_t i = 0; i < count; i++) {
		struct code_file *file = files->items.items[i];
		if (file->used_at == now || (now - file->used_at < UNUSED_KEPT_FOR &&
					     may_be_met_again(file) && unused++ < MOST_UNUSED))
			files->items.items[files->items.len++] = file;
		else
			destroy_file(file);
	}
	return files->items.len < count;
}

static struct code_file *add_file(struct code_files *files, struct target target, struct span path)
{
	struct code_file *file = NEW(struct code_file);
	file->path = span_to_string(path);
	file->rooted_path = target.kind->local_path(target, file->path);
	file->fd = file->copy_fd = -1;
	file->used_at = clock_monotonic();
	vec_push(&files->items, file);
	return file;
}

static bool hold(struct code_file *file, int fd)
{
	file->fd = fd;
	return fd >= 0 && fstat(fd, &file->status) == 0;
}

static bool hold_path(struct code_file *file, const char *path)
{
	int fd;
	CLEANUP(error_destroyp) struct error *err = file_open_regular(path, &fd);
	return !err && hold(file, fd);
}

// What a process has mapped of a file holds its unwind tables and build id, though no sections.
static struct error *open_image(const struct code_file *file, struct target target,
				struct span maps, struct elf_file **elf_out)
{
	CLEANUP(buffer_deinit) struct buffer image = {0};
	for (struct maps_line line; maps_next(&maps, &line);) {
		uint64_t size = line.range.limit - line.range.start, offset = line.range.offset;
		if (line.inode != file->inode || line.device != file->device ||
		    offset > MAX_IMAGE_SIZE || size > MAX_IMAGE_SIZE - offset ||
		    !target_read(target, line.range.start, &(char){0}, 1))
			continue;
		if (offset + size > image.len)
			buffer_add_repeated(&image, '\0', offset + size - image.len);
		target_read_some(target, line.range.start, image.data + offset, size);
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
		    is_unchanged(known)) {
			known->used_at = clock_monotonic();
			return known;
		}
	}
	return NULL;
}

static struct code_file *add_mapped(struct code_files *files, struct target target,
				    const struct maps_line *line)
{
	struct code_file *file = add_file(files, target, line->path);
	file->device = line->device;
	file->inode = line->inode;
	return file;
}

static off_t room_for_copy(const struct code_files *files)
{
	if (!files->are_many)
		return MAX_COPY_SIZE;
	off_t room = RATION_OF_COPIES;
	vec_for_each (file, &files->items)
		room -= (*file)->copy_fd >= 0 ? (*file)->status.st_size : 0;
	return room;
}

// Between two loads a library can be overwritten in place, as by cp, and its names are looked up
// only in the end. Package managers do not do that, and the kernel forbids it for a running
// program.
static void keep_copy(const struct code_files *files, struct code_file *file, struct target target)
{
	struct span path = span_of(file->path);
	AUTO_FREE char *program = target.kind->program(target);
	off_t size = file->status.st_size, offset = 0;
	if (size > room_for_copy(files) || span_starts_with(path, "/usr/lib") ||
	    span_starts_with(path, "/lib") || !program || span_is(path, program) ||
	    !elf_file_has_magic(file->fd))
		return;
	file->copy_fd = memfd_create("copy", MFD_CLOEXEC);
	if (sendfile(file->copy_fd, file->fd, &offset, (size_t)size) != size)
		file_closep(&file->copy_fd);
}

// Where code follows at once, a debugger may have set breakpoints in it.
static void note_head(struct code_file *file, const struct elf_file *elf)
{
	enum { BEFORE_CODE = 1024 };
	const GElf_Phdr *first = elf->segments.items;
	if (!elf->segments.len || first->p_offset || first->p_flags & PF_W)
		return;
	file->head_size = MIN(MIN(first->p_filesz, elf->image.len),
			      first->p_flags & PF_X ? BEFORE_CODE : CODE_FILE_MAX_HEAD);
	file->head_hash = hash_bytes(elf->image.data, file->head_size);
}

// From its descriptor, or else from the memory that `maps` describe.
static void read_tables(struct code_files *files, struct code_file *file, struct target target,
			struct span maps)
{
	struct elf_file *elf = NULL;
	if (file->fd >= 0 && !files->is_brief)
		keep_copy(files, file, target);
	if (!file->inode)
		error_destroy(elf_file_open_vdso(&elf));
	else if (file->fd >= 0)
		error_destroy(elf_file_open_fd(file->copy_fd >= 0 ? file->copy_fd : file->fd,
					       file->path, &elf));
	else
		error_destroy(open_image(file, target, maps, &elf));
	if (elf && file->fd >= 0)
		note_head(file, elf);
	struct binary_request request = {.path = file->path, .local_path = file->rooted_path};
	file->module = elf ? files->open_module(elf, locate_debug_file(&request, elf)) : NULL;
}

struct code_file *code_files_open(struct code_files *files, struct target target,
				  const struct maps_line *line, struct span maps)
{
	struct code_file *file = find_known(files, line);
	if (file)
		return file;
	file = add_mapped(files, target, line);
	if (line->inode)
		hold(file, target.kind->open_mapped(target, line));
	read_tables(files, file, target, maps);
	return file;
}

struct code_file *code_files_open_by_path(struct code_files *files, struct target target,
					  const struct maps_line *line)
{
	struct code_file *file = find_known(files, line);
	if (file)
		return file;
	file = add_mapped(files, target, line);
	if (line->inode &&
	    !(hold_path(file, file->rooted_path) && file->status.st_ino == line->inode)) {
		destroy_file(file);
		files->items.len--;
		return NULL;
	}
	read_tables(files, file, target, SPAN(""));
	return file;
}

struct code_file *code_files_open_jit_map(struct code_files *files, struct target target,
					  pid_t inner_pid, const char **refusal_out)
{
	AUTO_FREE char *path = memory_printf("/tmp/perf-%d.map", inner_pid);
	AUTO_FREE char *rooted = target.kind->local_path(target, path);
	struct stat status;
	if (!target.kind->deny_writing || lstat(rooted, &status) != 0)
		return NULL;
	*refusal_out = S_ISREG(status.st_mode) ? target.kind->deny_writing(target, &status)
					       : "it is no regular file";
	if (*refusal_out)
		return NULL;
	struct code_file *file = add_file(files, target, span_of(path));
	file->is_jit_map = true;
	hold_path(file, rooted);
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
	if (file->fd < 0)
		return NULL;
	if (file->copy_fd >= 0 && !is_unchanged(file))
		return memory_printf("/proc/self/fd/%d", file->copy_fd);
	// Without a build id, the new content would be taken for the old.
	if (file->module && !is_unchanged(file) && !unwind_module_file(file->module)->build_id[0])
		return memory_string("(overwritten during the recording)");
	// A map is passed on even at its own path, since only we know whose it should be.
	if (leads_to(file->path, file))
		return file->is_jit_map ? memory_string(file->path) : NULL;
	// This way also leads to the debug files of a container.
	if (leads_to(file->rooted_path, file))
		return memory_string(file->rooted_path);
	return memory_printf("/proc/self/fd/%d", file->fd);
}
