// codec/compression.h: gzip and zstd, on whole buffers.
#pragma once

#include "base/buffer.h"
#include "base/file.h"

// Told by the magic number.
bool compression_is_packed(struct span input);

// Unpacks all members or frames. It stops with an error before holding more than `max_bytes`.
struct error *compression_unpack(struct span input, uint64_t max_bytes, struct blob *unpacked_out);

// Appends one gzip member.
void compression_add_gzip(struct buffer *out, struct span bytes);

// Bytes that are made in one or more pieces, on several threads.
struct gzip_source {
	size_t count;
	struct span (*make)(void *context, size_t piece, struct buffer *room); // `room` is empty.
	void *context;
};

// The same, without ever holding all of the bytes.
void compression_add_gzip_pieces(struct buffer *out, struct gzip_source source);

// Appends one zstd frame.
void compression_add_zstd(struct buffer *out, struct span bytes);
