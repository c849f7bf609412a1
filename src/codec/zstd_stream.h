// codec/zstd_stream.h: unpacks zstd data that comes in pieces and need never end, as perf's does.
#pragma once

#include "base/buffer.h"
#include "base/error.h"

// All zeros is the start of a stream.
struct zstd_stream {
	void *context;
	struct span input; // What is left of the latest piece. The caller sets it.
	bool has_more;	   // The latest call stopped for lack of room.
};

void zstd_stream_deinit(struct zstd_stream *stream);

// Appends a bounded amount. Call it again while `has_more` is set.
struct error *zstd_stream_unpack(struct zstd_stream *stream, struct buffer *out);
