#include "codec/compression.h"

#include <isa-l/igzip_lib.h>
#include <libdeflate.h>
#include <zstd.h>

#include "base/cursor.h"
#include "base/parallel.h"

enum {
	MAX_DEFLATE_RATIO = 1032,
	// A size trailer beyond this ratio is doubted: in a file that was cut off it is noise.
	USUAL_RATIO = 32,
	// ISA-L's. It packs twice as fast as libdeflate's fastest, into 5% more.
	GZIP_LEVEL = 2,
	GZIP_PIECE_BYTES = 1 << 20,
};

static bool is_gzip(struct span input)
{
	return span_starts_with(input, "\x1f\x8b");
}

static bool is_zstd(struct span input)
{
	struct cursor cur = cursor_over(input);
	uint32_t magic = cursor_u32(&cur);
	return magic == ZSTD_MAGICNUMBER ||
	       (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

bool compression_is_packed(struct span input)
{
	return is_gzip(input) || is_zstd(input);
}

// Unlike buffer_reserve(), this takes no more than it is asked for.
static void set_capacity(struct buffer *out, size_t cap)
{
	out->data = memory_resize(out->data, cap, 1);
	out->cap = cap;
}

static void free_decompressor(struct libdeflate_decompressor **decompressor)
{
	libdeflate_free_decompressor(*decompressor);
}

static size_t guess_gzip_size(struct span input)
{
	struct cursor trailer = cursor_over(span_skip(input, input.len - MIN(input.len, 4)));
	size_t stated = cursor_u32(&trailer);
	return MAX(MIN(stated, input.len * USUAL_RATIO), input.len);
}

static struct error *unpack_gzip(struct span input, uint64_t max_bytes, struct buffer *out)
{
	CLEANUP(free_decompressor)
	struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
	if (!decompressor)
		memory_exhausted();

	size_t guess = guess_gzip_size(input);
	set_capacity(out, MIN(guess, max_bytes));
	while (is_gzip(input)) {
		size_t taken, made;
		enum libdeflate_result result = libdeflate_gzip_decompress_ex(
			decompressor, input.data, input.len, out->data + out->len,
			out->cap - out->len, &taken, &made);
		if (result == LIBDEFLATE_SUCCESS) {
			input = span_skip(input, taken);
			out->len += made;
		} else if (result != LIBDEFLATE_INSUFFICIENT_SPACE ||
			   out->cap - out->len > input.len * MAX_DEFLATE_RATIO) {
			// libdeflate does not tell these apart.
			return error_new("the gzip data is truncated or corrupt");
		} else if (out->cap >= max_bytes) {
			return blob_too_large(max_bytes);
		} else {
			set_capacity(out, MIN(out->cap * 2, max_bytes));
		}
	}
	// Tapes and some transfers pad with zeros.
	for (size_t i = 0; i < input.len; i++)
		if (input.data[i])
			return error_new("corrupt: %zu stray bytes follow the gzip data",
					 input.len);
	return NULL;
}

static void free_zstd(ZSTD_DCtx **context)
{
	ZSTD_freeDCtx(*context);
}

static struct error *unpack_zstd(struct span input, uint64_t max_bytes, struct buffer *out)
{
	CLEANUP(free_zstd) ZSTD_DCtx *context = ZSTD_createDCtx();
	if (!context)
		memory_exhausted();
	// One byte beyond the limit shows that it was passed.
	uint64_t max_cap = max_bytes + (max_bytes < UINT64_MAX);
	ZSTD_inBuffer from = {.src = input.data, .size = input.len};
	for (size_t pending = 1; pending || from.pos < from.size;) {
		if (out->len == out->cap)
			set_capacity(out, MIN(MAX(out->cap * 2, input.len * 4), max_cap));
		ZSTD_outBuffer to = {.dst = out->data, .size = out->cap, .pos = out->len};
		pending = ZSTD_decompressStream(context, &to, &from);
		out->len = to.pos;
		if (ZSTD_isError(pending))
			return error_new("the zstd data is corrupt: %s",
					 ZSTD_getErrorName(pending));
		if (out->len > max_bytes)
			return blob_too_large(max_bytes);
		if (pending && from.pos == from.size && to.pos < to.size)
			return error_new("the zstd data is truncated");
	}
	return NULL;
}

struct error *compression_unpack(struct span input, uint64_t max_bytes, struct blob *unpacked_out)
{
	CLEANUP(buffer_deinit) struct buffer out = {0};
	TRY(is_gzip(input) ? unpack_gzip(input, max_bytes, &out)
			   : unpack_zstd(input, max_bytes, &out));
	*unpacked_out = (struct blob){.bytes.len = out.len};
	unpacked_out->bytes.data = TAKE(out.data);
	return NULL;
}

struct deflating {
	struct span bytes;
	size_t count;
	struct buffer *pieces;
};

// A piece ends on a byte boundary and refers to no other, so together they make one stream.
static void deflate_piece(void *context, size_t i)
{
	const struct deflating *job = context;
	struct span piece =
		span_head(span_skip(job->bytes, i * GZIP_PIECE_BYTES), GZIP_PIECE_BYTES);
	AUTO_FREE struct isal_zstream *stream = memory_array(1, sizeof(*stream));
	AUTO_FREE uint8_t *tables = memory_array(ISAL_DEF_LVL2_DEFAULT, 1);
	struct buffer *out = &job->pieces[i];
	set_capacity(out, piece.len + ISAL_DEF_MAX_HDR_SIZE); // What does not shrink is stored.
	isal_deflate_stateless_init(stream);
	stream->level = GZIP_LEVEL;
	stream->level_buf = tables;
	stream->level_buf_size = ISAL_DEF_LVL2_DEFAULT;
	stream->end_of_stream = i + 1 == job->count;
	stream->flush = FULL_FLUSH;
	stream->next_in = (uint8_t *)piece.data;
	stream->avail_in = (uint32_t)piece.len;
	stream->next_out = (uint8_t *)out->data;
	stream->avail_out = (uint32_t)out->cap;
	if (isal_deflate_stateless(stream) != COMP_OK) // There is room, so nothing else can fail.
		memory_exhausted();
	set_capacity(out, out->len = stream->total_out);
}

void compression_add_gzip(struct buffer *out, struct span bytes)
{
	size_t count = bytes.len / GZIP_PIECE_BYTES + 1;
	AUTO_FREE struct buffer *pieces = NEW_ARRAY(struct buffer, count);
	parallel_for(count, count > 1 ? parallel_cores() : 1, deflate_piece,
		     &(struct deflating){bytes, count, pieces});

	buffer_add(out, SPAN("\x1f\x8b\x08\0\0\0\0\0\0\xff")); // Deflate, with no name or time.
	for (size_t i = 0; i < count; i++) {
		buffer_add(out, buffer_span(&pieces[i]));
		buffer_deinit(&pieces[i]);
	}
	uint32_t trailer[] = {htole32(libdeflate_crc32(0, bytes.data, bytes.len)),
			      htole32((uint32_t)bytes.len)};
	buffer_add(out, (struct span){(const char *)trailer, sizeof(trailer)});
}

void compression_add_zstd(struct buffer *out, struct span bytes)
{
	size_t bound = ZSTD_compressBound(bytes.len);
	size_t len = ZSTD_compress(buffer_reserve(out, bound), bound, bytes.data, bytes.len, 1);
	if (ZSTD_isError(len)) // There is room, so nothing else can fail.
		memory_exhausted();
	out->len += len;
}
