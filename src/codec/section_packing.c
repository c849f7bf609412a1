#include "codec/section_packing.h"

#include <libdeflate.h>
#include <lzma.h>

#include "base/buffer.h"

enum { MAX_ZLIB_RATIO = 1032, XZ_STEP = 64 << 10, XZ_MAX_MEMORY = 256 << 20 };

bool zlib_unpack(struct span input, uint64_t size, struct blob *unpacked_out)
{
	if (size / MAX_ZLIB_RATIO > input.len)
		return false;
	struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
	if (!decompressor)
		memory_exhausted();
	AUTO_FREE char *bytes = memory_array(size, 1);
	enum libdeflate_result result =
		libdeflate_zlib_decompress(decompressor, input.data, input.len, bytes, size, NULL);
	libdeflate_free_decompressor(decompressor);
	if (result != LIBDEFLATE_SUCCESS)
		return false;
	*unpacked_out = (struct blob){.bytes = {TAKE(bytes), size}};
	return true;
}

bool xz_unpack(struct span input, uint64_t max_bytes, struct blob *unpacked_out)
{
	CLEANUP(buffer_deinit) struct buffer out = {0};
	CLEANUP(lzma_end) lzma_stream stream = LZMA_STREAM_INIT;
	lzma_ret result = lzma_stream_decoder(&stream, XZ_MAX_MEMORY, 0);
	stream.next_in = (const uint8_t *)input.data;
	stream.avail_in = input.len;
	while (result == LZMA_OK && out.len <= max_bytes) {
		stream.next_out = (uint8_t *)buffer_reserve(&out, XZ_STEP);
		stream.avail_out = XZ_STEP;
		result = lzma_code(&stream, LZMA_FINISH);
		out.len = stream.total_out;
	}
	if (result != LZMA_STREAM_END)
		return false;
	*unpacked_out = (struct blob){.bytes = {TAKE(out.data), out.len}};
	return true;
}

uint32_t crc32_of(struct span bytes)
{
	return libdeflate_crc32(0, bytes.data, bytes.len);
}
