// base/file.h: opening and reading files. Errors give the cause; the caller adds the path.
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/span.h"
#include "base/vec.h"

// Closes a descriptor unless it is negative. A guard: CLEANUP(file_closep) int fd = -1;
void file_closep(int *fd);

// For a path that the user did not type, such as one from a profile. Anything but a regular file
// is refused without being opened, since opening a FIFO or a device can block or have effects.
struct error *file_open_regular(const char *path, int *fd_out);

enum { FILE_READ_BYTES = 64 << 10 }; // What a pipe holds.

// Appends what one read gives, which may be nothing. It fills the buffer's room before it grows.
struct error *file_read_some(int fd, struct buffer *content, bool *is_at_end_out);

// Returns 0, or the errno of the failure.
int file_write_all(int fd, struct span bytes);

// Makes the folder, and those above it that are missing.
struct error *file_make_folders(const char *path, unsigned mode);

// $TMPDIR, or /tmp.
const char *file_temporary_folder(void);

// For large files: $TMPDIR, or /var/tmp, since /tmp is often in memory.
const char *file_scratch_folder(void);

// Makes a file there that has no name. Returns -1 and sets errno if it cannot.
int file_open_scratch(void);

typedef VEC(char *) string_vec;

// Frees the strings too.
void string_vec_deinit(string_vec *strings);

// Appends the paths of a folder's regular, non-hidden files, sorted bytewise.
struct error *file_list_folder(const char *folder, string_vec *paths);

// The whole content of something, mapped or on the heap. All zeros is empty.
struct blob {
	struct span bytes;
	bool is_mapped;
};

void blob_deinit(struct blob *blob);

// `text` as a blob that is only borrowed. It is mapped if it lies in a mapped `whole`.
struct blob blob_borrow(struct blob whole, struct span text);

// Says that reading has moved on from one offset to another. A mapped blob gives the memory behind
// it back, in large steps. The bytes stay valid: they are fetched again if they are touched.
void blob_release(struct blob blob, size_t from, size_t until);

// Reads to the end of a file, pipe or terminal. More than `max_bytes` is an error.
struct error *blob_read_fd(struct blob *blob, int fd, uint64_t max_bytes);

// file_open_regular(), then blob_read_fd() without a limit. It reads files in /proc too.
struct error *blob_read_regular(struct blob *blob, const char *path);

// The error for an input beyond the limit, which names the flag that raises it.
struct error *blob_too_large(uint64_t max_bytes);

// Whether both paths lead to one file.
bool file_is_same(const char *first, const char *second);
