#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

// Below this, reading is cheaper than mapping.
enum { MAP_FROM_BYTES = 1 << 20 };

void file_closep(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

static struct error *last_failure(void)
{
	char scratch[128];
	return error_new("%s", strerror_r(errno, scratch, sizeof(scratch)));
}

static struct error *require_regular(const struct stat *status)
{
	if (S_ISREG(status->st_mode))
		return NULL;
	return error_new("%s, not a regular file", S_ISDIR(status->st_mode)    ? "a folder"
						   : S_ISFIFO(status->st_mode) ? "a FIFO"
						   : S_ISSOCK(status->st_mode) ? "a socket"
									       : "a device");
}

struct error *file_open_regular(const char *path, int *fd_out)
{
	struct stat status;
	if (stat(path, &status) != 0)
		return last_failure();
	TRY(require_regular(&status));

	// The path may have been replaced since, so open it without waiting and look again.
	CLEANUP(file_closep) int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (fd < 0 || fstat(fd, &status) != 0)
		return last_failure();
	TRY(require_regular(&status));
	*fd_out = fd;
	fd = -1;
	return NULL;
}

struct error *file_read_some(int fd, struct buffer *content, bool *is_at_end_out)
{
	char *room = buffer_reserve(content, 1);
	ssize_t got = read(fd, room, MIN(content->cap - content->len - 1, MAP_FROM_BYTES));
	*is_at_end_out = got == 0;
	if (got >= 0)
		content->len += (size_t)got;
	else if (errno == EAGAIN)
		poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, -1);
	else if (errno != EINTR)
		return last_failure();
	return NULL;
}

int file_write_all(int fd, struct span bytes)
{
	while (bytes.len) {
		ssize_t written = write(fd, bytes.data, bytes.len);
		if (written >= 0)
			bytes = span_skip(bytes, (size_t)written);
		else if (errno == EAGAIN)
			poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
		else if (errno != EINTR)
			return errno;
	}
	return 0;
}

struct error *file_make_folders(const char *path, unsigned mode)
{
	AUTO_FREE char *partial = memory_string(path);
	for (size_t i = 1; i <= strlen(path); i++) {
		if (path[i] != '/' && path[i] != '\0')
			continue;
		partial[i] = '\0';
		if (mkdir(partial, mode) != 0 && errno != EEXIST)
			return last_failure();
		partial[i] = path[i];
	}
	return NULL;
}

const char *file_temporary_folder(void)
{
	const char *folder = getenv("TMPDIR");
	return folder && *folder ? folder : "/tmp";
}

const char *file_scratch_folder(void)
{
	bool is_chosen = span_of(getenv("TMPDIR")).len > 0;
	return is_chosen || access("/var/tmp", W_OK) != 0 ? file_temporary_folder() : "/var/tmp";
}

int file_open_scratch(void)
{
	AUTO_FREE char *path = memory_printf("%s/stacktop-XXXXXX", file_scratch_folder());
	int fd = mkostemp(path, O_CLOEXEC);
	if (fd >= 0)
		unlink(path);
	return fd;
}

void string_vec_deinit(string_vec *strings)
{
	vec_for_each (string, strings)
		free(*string);
	vec_deinit(strings);
}

static int compare_strings(const void *left, const void *right)
{
	return strcmp(*(char *const *)left, *(char *const *)right);
}

struct error *file_list_folder(const char *folder, string_vec *paths)
{
	DIR *listing = opendir(folder);
	if (!listing)
		return last_failure();
	size_t first = paths->len;
	const char *slash = span_ends_with(span_of(folder), "/") ? "" : "/";
	for (struct dirent *entry; (entry = readdir(listing));) {
		struct stat status;
		if (entry->d_name[0] != '.' &&
		    fstatat(dirfd(listing), entry->d_name, &status, 0) == 0 &&
		    S_ISREG(status.st_mode))
			vec_push(paths, memory_printf("%s%s%s", folder, slash, entry->d_name));
	}
	closedir(listing);
	if (paths->len > first)
		qsort(paths->items + first, paths->len - first, sizeof(char *), compare_strings);
	return NULL;
}

void blob_deinit(struct blob *blob)
{
	if (blob->is_mapped)
		munmap((void *)blob->bytes.data, blob->bytes.len);
	else
		free((void *)blob->bytes.data);
	*blob = (struct blob){0};
}

struct blob blob_borrow(struct blob whole, struct span text)
{
	bool is_inside = (uintptr_t)text.data - (uintptr_t)whole.bytes.data < whole.bytes.len;
	return (struct blob){text, whole.is_mapped && is_inside};
}

void blob_release(struct blob blob, size_t from, size_t until)
{
	// A fault maps the pages around it too, but none beyond a multiple of this.
	enum { STEP = 4 << 20 };
	size_t lead = (uintptr_t)blob.bytes.data % STEP;
	from = MAX((lead + from) / STEP * STEP, lead);
	until = (lead + MIN(until, blob.bytes.len)) / STEP * STEP;
	if (!blob.is_mapped || from >= until)
		return;
	from -= from % (size_t)getpagesize();
	madvise((char *)blob.bytes.data - lead + from, until - from, MADV_DONTNEED);
}

struct error *blob_too_large(uint64_t max_bytes)
{
	return error_new("more than %" PRIu64 " bytes unpacked; -max_input=SIZE raises this limit",
			 max_bytes);
}

static struct error *read_to_end(struct blob *blob, int fd, size_t expected, uint64_t max_bytes)
{
	CLEANUP(buffer_deinit) struct buffer content = {0};
	buffer_reserve(&content, expected ? expected + 1 : FILE_READ_BYTES);
	for (bool is_at_end = false; !is_at_end;) {
		TRY(file_read_some(fd, &content, &is_at_end));
		if (content.len > max_bytes)
			return blob_too_large(max_bytes);
	}
	*blob = (struct blob){.bytes.len = content.len};
	blob->bytes.data = buffer_take_string(&content);
	return NULL;
}

struct error *blob_read_fd(struct blob *blob, int fd, uint64_t max_bytes)
{
	struct stat status;
	if (fstat(fd, &status) != 0)
		return last_failure();
	size_t size = S_ISREG(status.st_mode) ? (size_t)status.st_size : 0;
	if (size > max_bytes)
		return blob_too_large(max_bytes);
	if (size >= MAP_FROM_BYTES && lseek(fd, 0, SEEK_CUR) == 0) {
		const char *mapped = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
		if (mapped != MAP_FAILED) {
			*blob = (struct blob){.bytes = {mapped, size}, .is_mapped = true};
			return NULL;
		}
	}
	return read_to_end(blob, fd, size, max_bytes);
}

struct error *blob_read_regular(struct blob *blob, const char *path)
{
	CLEANUP(file_closep) int fd = -1;
	TRY(file_open_regular(path, &fd));
	return blob_read_fd(blob, fd, UINT64_MAX);
}

bool file_is_same(const char *first, const char *second)
{
	struct stat a, b;
	return stat(first, &a) == 0 && stat(second, &b) == 0 && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}
