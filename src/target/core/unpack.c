#include "target/core/unpack.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "codec/zstd_stream.h"

enum { PIECE_BYTES = 4 << 20, HOLE_BYTES = 4096 };

static bool has_core_header(struct span bytes)
{
	return span_starts_with(bytes, ELFMAG) &&
	       span_equal(span_head(span_skip(bytes, offsetof(Elf64_Ehdr, e_type)), 2),
			  SPAN("\4\0"));
}

bool core_recognizes(struct span file)
{
	if (!span_starts_with(file, "\x28\xb5\x2f\xfd"))
		return has_core_header(file);
	CLEANUP(zstd_stream_deinit) struct zstd_stream stream = {.input = file};
	CLEANUP(buffer_deinit) struct buffer head = {0};
	error_destroy(zstd_stream_unpack(&stream, &head));
	return has_core_header(buffer_span(&head));
}

// A sparse file without a name.
struct copy {
	int fd;
	uint64_t size, written;
};

static size_t count_leading(struct span bytes, bool are_zeros)
{
	static const char zeros[HOLE_BYTES];
	size_t len = 0;
	for (struct span block; (block = span_head(span_skip(bytes, len), HOLE_BYTES)).len &&
				(memcmp(block.data, zeros, block.len) == 0) == are_zeros;)
		len += block.len;
	return len;
}

// Returns 0, or the errno of the failure.
static int append(struct copy *copy, struct span bytes)
{
	int failure = 0;
	while (bytes.len && !failure) {
		size_t hole = count_leading(bytes, true);
		bytes = span_skip(bytes, hole);
		struct span data = span_head(bytes, count_leading(bytes, false));
		bytes = span_skip(bytes, data.len);
		lseek(copy->fd, (off_t)hole, SEEK_CUR);
		failure = file_write_all(copy->fd, data);
		copy->size += hole + data.len;
		copy->written += data.len;
	}
	return failure;
}

static struct error *unpack_into(struct copy *copy, const struct blob *file, uint64_t max_bytes,
				 const char *folder)
{
	CLEANUP(zstd_stream_deinit) struct zstd_stream stream = {0};
	CLEANUP(buffer_deinit) struct buffer out = {0};
	int failure = 0;
	for (size_t at = 0; at < file->bytes.len && !failure; at += PIECE_BYTES) {
		struct span piece = span_head(span_skip(file->bytes, at), PIECE_BYTES);
		stream.input = piece;
		do {
			out.len = 0;
			TRY(zstd_stream_unpack(&stream, &out));
			failure = append(copy, buffer_span(&out));
			if (copy->written > max_bytes)
				return blob_too_large(max_bytes);
		} while (stream.has_more && !failure);
		if (file->is_mapped)
			madvise((void *)piece.data, piece.len, MADV_DONTNEED);
	}
	if (failure || ftruncate(copy->fd, (off_t)copy->size) != 0)
		return error_errno(failure ? failure : errno,
				   "cannot unpack it in %s, which TMPDIR can change", folder);
	return NULL;
}

struct error *core_unpack(struct blob *file, uint64_t max_bytes)
{
	if (has_core_header(file->bytes))
		return NULL;
	const char *folder = file_scratch_folder();
	CLEANUP(file_closep) int fd = file_open_scratch();
	if (fd < 0)
		return error_errno(errno, "cannot unpack it in %s, which TMPDIR can change",
				   folder);
	TRY(unpack_into(&(struct copy){fd}, file, max_bytes, folder));
	blob_deinit(file);
	lseek(fd, 0, SEEK_SET);
	return blob_read_fd(file, fd, UINT64_MAX);
}
