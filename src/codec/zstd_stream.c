#include "codec/zstd_stream.h"

#include <zstd.h>

#include "base/memory.h"

enum { STEP_BYTES = 256 * 1024 };

void zstd_stream_deinit(struct zstd_stream *stream)
{
	ZSTD_freeDCtx(stream->context);
}

struct error *zstd_stream_unpack(struct zstd_stream *stream, struct buffer *out)
{
	if (!stream->context && !(stream->context = ZSTD_createDCtx()))
		memory_exhausted();
	ZSTD_inBuffer from = {.src = stream->input.data, .size = stream->input.len};
	ZSTD_outBuffer to = {.dst = buffer_reserve(out, STEP_BYTES), .size = STEP_BYTES};
	size_t result = ZSTD_decompressStream(stream->context, &to, &from);
	if (ZSTD_isError(result))
		return error_new("the zstd data is corrupt: %s", ZSTD_getErrorName(result));
	out->len += to.pos;
	stream->input = span_skip(stream->input, from.pos);
	stream->has_more = stream->input.len || to.pos == to.size;
	return NULL;
}
