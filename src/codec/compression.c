#include "codec/compression.h"

#include <isa-l/igzip_lib.h>
#include <libdeflate.h>
#include <zstd.h>

#include "base/cursor.h"
#include "base/parallel.h"
#include "base/prefault.h"

enum {
	MAX_DEFLATE_RATIO = 1032,
	// A size trailer beyond this ratio is doubted: in a file that was cut off it is noise.
	USUAL_RATIO = 32,
	// ISA-L's. It packs twice as fast as libdeflate's fastest, into 5% more.
	GZIP_LEVEL = 2,
	GZIP_PIECE_BYTES = 1 << 20,
};

#define CRC_POLYNOMIAL 0xedb88320U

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

static struct error *inflate_members(struct span input, uint64_t max_bytes, struct buffer *out)
{
	CLEANUP(free_decompressor)
	struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
	if (!decompressor)
		memory_exhausted();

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

static struct error *unpack_gzip(struct span input, uint64_t max_bytes, struct buffer *out)
{
	set_capacity(out, MIN(guess_gzip_size(input), max_bytes));
	CLEANUP(prefault_end) struct prefault prefault = prefault_begin(out->data, out->cap);
	return inflate_members(input, max_bytes, out);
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

struct gzip_piece {
	struct buffer packed;
	uint32_t crc;
	size_t len; // Unpacked.
};

struct deflating {
	struct gzip_source source;
	struct gzip_piece *pieces;
};

static void add_stored_block(struct buffer *out, struct span bytes)
{
	uint16_t lengths[] = {htole16((uint16_t)bytes.len), htole16((uint16_t)~bytes.len)};
	buffer_add_char(out, 0);
	buffer_add(out, (struct span){(const char *)lengths, sizeof(lengths)});
	buffer_add(out, bytes);
}

// It ends on a byte boundary and refers to nothing before it, so such runs join into one stream.
static void deflate_run(struct buffer *out, struct span run, bool is_last)
{
	AUTO_FREE struct isal_zstream *stream = NEW(struct isal_zstream);
	AUTO_FREE uint8_t *tables = memory_array(ISAL_DEF_LVL2_DEFAULT, 1);
	isal_deflate_init(stream);
	stream->level = GZIP_LEVEL;
	stream->level_buf = tables;
	stream->level_buf_size = ISAL_DEF_LVL2_DEFAULT;
	stream->end_of_stream = is_last;
	stream->flush = FULL_FLUSH;

	// Without history, ISA-L hashes the stream's address, and the same input can pack in two
	// ways.
	struct span history = span_head(run, 1), rest = span_skip(run, history.len);
	add_stored_block(out, history);
	isal_deflate_set_dict(stream, (uint8_t *)history.data, (uint32_t)history.len);

	stream->next_in = (uint8_t *)rest.data;
	stream->avail_in = (uint32_t)rest.len;
	uint32_t room = stream->avail_in + ISAL_DEF_MAX_HDR_SIZE;
	do {
		stream->next_out = (uint8_t *)buffer_reserve(out, room);
		stream->avail_out = room;
		isal_deflate(stream); // It fails only on wrong settings.
		out->len += room - stream->avail_out;
	} while (stream->avail_out == 0);
}

// The last piece comes first, since it tends to be the odd, long one.
static void deflate_piece(void *context, size_t turn)
{
	const struct deflating *job = context;
	size_t count = job->source.count, i = (turn + count - 1) % count;
	CLEANUP(buffer_deinit) struct buffer room = {0};
	struct span rest = job->source.make(job->source.context, i, &room);
	struct gzip_piece *piece = &job->pieces[i];
	piece->crc = libdeflate_crc32(0, rest.data, rest.len);
	piece->len = rest.len;
	do {
		struct span run = span_head(rest, GZIP_PIECE_BYTES);
		rest = span_skip(rest, run.len);
		deflate_run(&piece->packed, run, i + 1 == count && rest.len == 0);
	} while (rest.len);
	set_capacity(&piece->packed, piece->packed.len);
}

// Modulo gzip's polynomial, with x^0 in the top bit.
static uint32_t multiply_crcs(uint32_t a, uint32_t b)
{
	uint32_t product = 0;
	for (; a; a <<= 1, b = b >> 1 ^ (b & 1 ? CRC_POLYNOMIAL : 0))
		product ^= a >> 31 ? b : 0;
	return product;
}

// Each byte that follows multiplies a checksum by x^8.
static uint32_t join_crcs(uint32_t first, uint32_t second, size_t second_len)
{
	for (uint32_t power = 1U << (31 - 8); second_len; second_len /= 2) {
		first = second_len % 2 ? multiply_crcs(first, power) : first;
		power = multiply_crcs(power, power);
	}
	return first ^ second;
}

void compression_add_gzip_pieces(struct buffer *out, struct gzip_source source)
{
	AUTO_FREE struct gzip_piece *pieces = NEW_ARRAY(struct gzip_piece, source.count);
	parallel_for(source.count, source.count > 1 ? parallel_cores() : 1, deflate_piece,
		     &(struct deflating){source, pieces});

	buffer_add(out, SPAN("\x1f\x8b\x08\0\0\0\0\0\0\xff")); // Deflate, with no name or time.
	uint32_t crc = 0, len = 0;
	for (struct gzip_piece *piece = pieces; piece < pieces + source.count; piece++) {
		buffer_add(out, buffer_span(&piece->packed));
		buffer_deinit(&piece->packed);
		crc = join_crcs(crc, piece->crc, piece->len);
		len += (uint32_t)piece->len;
	}
	uint32_t trailer[] = {htole32(crc), htole32(len)};
	buffer_add(out, (struct span){(const char *)trailer, sizeof(trailer)});
}

static struct span cut_piece(void *bytes, size_t i, UNUSED struct buffer *room)
{
	return span_head(span_skip(*(struct span *)bytes, i * GZIP_PIECE_BYTES), GZIP_PIECE_BYTES);
}

void compression_add_gzip(struct buffer *out, struct span bytes)
{
	compression_add_gzip_pieces(
		out, (struct gzip_source){bytes.len / GZIP_PIECE_BYTES + 1, cut_piece, &bytes});
}

void compression_add_zstd(struct buffer *out, struct span bytes)
{
	size_t bound = ZSTD_compressBound(bytes.len);
	size_t len = ZSTD_compress(buffer_reserve(out, bound), bound, bytes.data, bytes.len, 1);
	if (ZSTD_isError(len)) // There is room, so nothing else can fail.
		memory_exhausted();
	out->len += len;
}
