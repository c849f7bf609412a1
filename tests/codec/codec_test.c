// The protobuf wire format, compression and regular expressions.
#include "unit.h"

#include <isa-l/igzip_lib.h>
#include <malloc.h>
#include <zstd.h>

#include "codec/compression.h"
#include "codec/protobuf.h"
#include "codec/regex.h"

TEST(varints_of_every_length_come_back)
{
	CLEANUP(buffer_deinit) struct buffer wire = {0};
	for (int bit = 0; bit < 64; bit++) {
		protobuf_add_varint(&wire, UINT64_C(1) << bit);
		protobuf_add_varint(&wire, UINT64_MAX >> bit);
	}
	struct cursor cur = cursor_over(buffer_span(&wire));
	for (int bit = 0; bit < 64; bit++) {
		assert_int_equal(cursor_varint(&cur), UINT64_C(1) << bit);
		assert_int_equal(cursor_varint(&cur), UINT64_MAX >> bit);
	}
	assert_null(cur.fault);
	assert_int_equal(cursor_left(&cur), 0);
}

TEST(a_damaged_field_ends_the_message)
{
	struct span damaged[] = {
		SPAN("\x08\x80"),
		SPAN("\x08\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x01"),
		SPAN("\x0a\x02x"),
		SPAN("\x0a\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01x"), // The length would wrap.
		SPAN("\x09short"),
		SPAN("\x0b"),
	};
	for (size_t i = 0; i < ARRAY_LEN(damaged); i++) {
		struct cursor cur = cursor_over(damaged[i]);
		struct field field;
		assert_false(protobuf_next(&cur, &field));
		assert_non_null(cur.fault);
		assert_int_equal(cursor_left(&cur), 0);
	}
}

static void add_zstd(struct buffer *out, struct span bytes)
{
	size_t bound = ZSTD_compressBound(bytes.len);
	out->len += ZSTD_compress(buffer_reserve(out, bound), bound, bytes.data, bytes.len, 1);
}

static void (*const packers[])(struct buffer *, struct span) = {compression_add_gzip, add_zstd};

static struct error *unpack_and_compare(struct span packed, uint64_t max_bytes, struct span plain)
{
	CLEANUP(blob_deinit) struct blob unpacked = {0};
	TRY(compression_unpack(packed, max_bytes, &unpacked));
	assert_true(span_equal(unpacked.bytes, plain));
	return NULL;
}

// The last member is the smallest, so its size trailer misleads.
TEST(members_are_unpacked_as_one_stream_up_to_the_limit)
{
	for (size_t i = 0; i < ARRAY_LEN(packers); i++) {
		CLEANUP(buffer_deinit) struct buffer plain = {0};
		CLEANUP(buffer_deinit) struct buffer packed = {0};
		buffer_add_repeated(&plain, 'a', 1 << 20);
		packers[i](&packed, buffer_span(&plain));
		packers[i](&packed, SPAN(""));
		packers[i](&packed, SPAN("end"));
		buffer_add_string(&plain, "end");

		struct span input = buffer_span(&packed), expected = buffer_span(&plain);
		assert_true(compression_is_packed(input));
		assert_succeeds(unpack_and_compare(input, UINT64_MAX, expected));
		assert_succeeds(unpack_and_compare(input, plain.len, expected));
		assert_fails_with(unpack_and_compare(input, plain.len - 1, expected), "max_input");
	}
}

TEST(gzip_keeps_noise_and_repeats_of_any_length)
{
	static const size_t lengths[] = {0, 1, 2, 9, 289, 65536, 1 << 20, (1 << 20) + 1, 5 << 19};
	unsigned seed = 1;
	for (int letters = 1; letters <= 256; letters *= 16)
		for (size_t i = 0; i < ARRAY_LEN(lengths); i++) {
			CLEANUP(buffer_deinit) struct buffer plain = {0};
			CLEANUP(buffer_deinit) struct buffer packed = {0};
			while (plain.len < lengths[i])
				buffer_add_char(&plain, (char)(rand_r(&seed) % letters));
			compression_add_gzip(&packed, buffer_span(&plain));
			assert_true(packed.len < plain.len + plain.len / 100 + 50);
			assert_succeeds(unpack_and_compare(buffer_span(&packed), UINT64_MAX,
							   buffer_span(&plain)));
		}
}

TEST(packed_data_cut_anywhere_is_truncated)
{
	for (size_t i = 0; i < ARRAY_LEN(packers); i++) {
		CLEANUP(buffer_deinit) struct buffer plain = {0};
		CLEANUP(buffer_deinit) struct buffer packed = {0};
		for (int number = 0; number < 300; number++)
			buffer_printf(&plain, "%d ", number * number);
		packers[i](&packed, buffer_span(&plain));
		for (size_t len = 4; len < packed.len; len++)
			assert_fails_with(unpack_and_compare(span_head(buffer_span(&packed), len),
							     UINT64_MAX, SPAN("")),
					  "truncated");
	}
}

TEST(what_the_heap_held_does_not_spoil_gzip)
{
	enum { PERIOD = 1000, BLOCK_WORDS = 1 << 19 };
	CLEANUP(buffer_deinit) struct buffer text = {0};
	for (unsigned i = 0, seed = 0; i < 100 * PERIOD; i++) {
		seed = i % PERIOD ? seed : 1;
		buffer_add_char(&text, (char)rand_r(&seed));
	}
	// The next blocks are cut from this one. Its ones would stand for a window of two bytes.
	mallopt(M_MMAP_THRESHOLD, 4 << 20);
	mallopt(M_TRIM_THRESHOLD, 4 << 20);
	uint16_t *block = memory_array(BLOCK_WORDS, sizeof(*block));
	for (size_t i = 0; i < BLOCK_WORDS; i++)
		((volatile uint16_t *)block)[i] = 1;
	free(block);

	CLEANUP(buffer_deinit) struct buffer packed = {0};
	compression_add_gzip(&packed, buffer_span(&text));
	assert_true(packed.len < text.len / 10);
}

TEST(where_the_compressor_lies_does_not_change_gzip)
{
	static char text[40000];
	for (unsigned i = 0, seed = 1; i < 1000; i++)
		text[i] = (char)(rand_r(&seed) % 64);
	CLEANUP(buffer_deinit) struct buffer here = {0};
	CLEANUP(buffer_deinit) struct buffer elsewhere = {0};
	// The next compressor gets this block. Without history, ISA-L takes these bits of its
	// address for the text's third to sixth byte, and finds their repeat only if they are.
	void *block = NEW(struct isal_zstream);
	uint32_t bits = (uint32_t)((uintptr_t)block >> 16);
	memcpy(text + 2, &bits, sizeof(bits));
	memcpy(text + 1000, text + 2, 30);
	struct span bytes = {text, sizeof(text)};
	compression_add_gzip(&elsewhere, bytes);
	free(block);
	compression_add_gzip(&here, bytes);
	assert_true(span_equal(buffer_span(&here), buffer_span(&elsewhere)));
}

TEST(only_zeros_may_follow_gzip_data)
{
	CLEANUP(buffer_deinit) struct buffer packed = {0};
	compression_add_gzip(&packed, SPAN("text"));
	buffer_add_repeated(&packed, 0, 100);
	assert_succeeds(unpack_and_compare(buffer_span(&packed), 4, SPAN("text")));
	buffer_add_char(&packed, 'x');
	assert_fails_with(unpack_and_compare(buffer_span(&packed), 4, SPAN("text")), "corrupt");
}

static bool matches(const char *pattern, struct span text)
{
	CLEANUP(regex_destroyp) struct regex *regex = NULL;
	assert_succeeds(regex_compile(span_of(pattern), &regex));
	return regex_search(regex, text);
}

TEST(patterns_mean_what_they_do_in_go)
{
	assert_true(matches("b", SPAN("abc")));
	assert_true(matches("", (struct span){0}));
	assert_true(matches("(?i)É", SPAN("é")));
	assert_true(matches("^\\pL\\d$", SPAN("é1")));
	assert_true(matches("^(?<name>a)$", SPAN("a")));
	assert_true(matches("^\\Q(?<n\\C\\E$", SPAN("(?<n\\C")));
	assert_true(matches("^a.b$", SPAN("a\0b")));
	assert_true(matches("^a.z$", SPAN("a\xffz")));
	assert_false(matches("a.b", SPAN("a\nb")));
	assert_false(matches("a$", SPAN("a\n")));
}

TEST(patterns_that_go_refuses_are_refused)
{
	const char *invalid[] = {"(", "a\\", "(a)\\1", "(?=a)", "(?<=a)", "\\C", "a**", "a{1001}"};
	for (size_t i = 0; i < ARRAY_LEN(invalid); i++) {
		struct regex *regex = NULL;
		CLEANUP(error_destroyp)
		struct error *err = regex_compile(span_of(invalid[i]), &regex);
		assert_non_null(err);
		assert_null(regex);
	}
}

TEST(a_literal_matches_only_itself)
{
	struct span name = SPAN("main.(*T).Put\xff");
	CLEANUP(regex_destroyp) struct regex *regex = regex_compile_literal(name);
	assert_true(regex_search(regex, name));
	assert_false(regex_search(regex, SPAN("main.(*T).Put\xff.func1")));
	assert_false(regex_search(regex, SPAN("main_(*T).Put\xff")));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(varints_of_every_length_come_back),
		cmocka_unit_test(a_damaged_field_ends_the_message),
		cmocka_unit_test(members_are_unpacked_as_one_stream_up_to_the_limit),
		cmocka_unit_test(gzip_keeps_noise_and_repeats_of_any_length),
		cmocka_unit_test(packed_data_cut_anywhere_is_truncated),
		cmocka_unit_test(what_the_heap_held_does_not_spoil_gzip),
		cmocka_unit_test(where_the_compressor_lies_does_not_change_gzip),
		cmocka_unit_test(only_zeros_may_follow_gzip_data),
		cmocka_unit_test(patterns_mean_what_they_do_in_go),
		cmocka_unit_test(patterns_that_go_refuses_are_refused),
		cmocka_unit_test(a_literal_matches_only_itself),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
