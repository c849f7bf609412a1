// The parts of a scan of large text, each against the plain way to do the same.
#include "unit.h"

#include "format/text/hex_mask.h"
#include "format/text/scan.h"
#include "format/text/separators.h"
#include "format/text/text_map.h"

// On the heap, so that a sanitizer sees any read beyond it.
static char *random_text(unsigned *seed, size_t len, struct span alphabet)
{
	char *text = memory_array(len, 1);
	for (size_t i = 0; i < len; i++)
		text[i] = alphabet.data[(size_t)rand_r(seed) % alphabet.len];
	return text;
}

static struct span random_alphabet(unsigned *seed)
{
	return span_head(SPAN(";a\0\xbb:<bcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"),
			 1 + (size_t)rand_r(seed) % 60);
}

TEST(every_level_finds_the_same_separators)
{
	unsigned seed = 1;
	for (size_t len = 0; len <= SEPARATORS_BLOCK_BYTES; len++) {
		AUTO_FREE char *text = random_text(&seed, len, random_alphabet(&seed));
		uint16_t expected[SEPARATORS_BLOCK_BYTES];
		size_t count = 0;
		for (size_t i = 0; i < len; i++)
			if (text[i] == ';')
				expected[count++] = (uint16_t)i;
		for (enum cpu_level level = CPU_PORTABLE; level <= cpu_level(); level++) {
			uint16_t got[SEPARATORS_BLOCK_BYTES + SEPARATORS_SLACK];
			assert_int_equal(separators_find(level, (struct span){text, len}, ';', got),
					 count);
			assert_memory_equal(got, expected, count * sizeof(*got));
		}
	}
}

TEST(a_split_gives_each_field_and_its_key)
{
	unsigned seed = 2;
	for (int round = 0; round < 300; round++) {
		size_t len = (size_t)rand_r(&seed) % (4 * (size_t)SEPARATORS_BLOCK_BYTES);
		AUTO_FREE char *bytes = random_text(&seed, len, random_alphabet(&seed));
		if (round % 4 == 0) // A field that is longer than a block.
			memset(bytes + len / 4, 'a', len * 2 / 3);
		struct span text = {bytes, len};
		CLEANUP(vec_deinit) text_field_vec fields = {0};
		text_map_split(text, ';', &fields);

		size_t i = 0;
		for (struct span rest = text, field; span_next_field(&rest, ';', &field); i++) {
			assert_true(i < fields.len);
			assert_true(span_equal(text_field_text(text, fields.items, i), field));
			assert_int_equal(fields.items[i].high, text_map_key(field).high);
			assert_int_equal(fields.items[i].low, text_map_key(field).low);
		}
		assert_int_equal(i, fields.len);
	}
}

TEST(every_level_masks_the_digits_after_0x)
{
	const struct span alphabets[] = {SPAN("0x1"), SPAN("00xx19af/:`gA\xb0"),
					 SPAN("0x123456789abcdef123456789abcdef123456789abcdef0")};
	unsigned seed = 3;
	for (size_t round = 0; round < 30000; round++) {
		size_t len = (size_t)rand_r(&seed) % 200;
		AUTO_FREE char *text =
			random_text(&seed, len, alphabets[round % ARRAY_LEN(alphabets)]);
		AUTO_FREE char *expected = memory_array(len, 1);
		bool is_masked = false;
		for (size_t i = 0; i < len; i++) {
			is_masked =
				strchr("0123456789abcdef", text[i]) &&
				(is_masked || (i >= 2 && text[i - 2] == '0' && text[i - 1] == 'x'));
			expected[i] = (char)(is_masked ? '0' : text[i]);
		}
		for (enum cpu_level level = CPU_PORTABLE; level <= cpu_level(); level++) {
			AUTO_FREE char *got = memory_array(len, 1);
			hex_mask_copy(level, (struct span){text, len}, got);
			assert_memory_equal(got, expected, len);
		}
	}
}

static void keep_piece(UNUSED const void *context, struct span piece, void *result)
{
	*(struct span *)result = piece;
}

static void keep_nothing(UNUSED void *result)
{
}

static const struct scanner keeper = {sizeof(struct span), keep_piece, keep_nothing};

// Lines whose length is a power of two end exactly where a piece would.
TEST(pieces_are_whole_lines_in_order)
{
	enum { MOST_BYTES = 8 << 20 };
	AUTO_FREE char *text = memory_array(MOST_BYTES, 1);
	for (size_t round = 0; round < 66; round++) {
		size_t line_len = ((size_t)2 << round / 3) + round % 3 - 1;
		size_t len = round % 2 ? MOST_BYTES : MOST_BYTES / 16 - round % 5;
		memset(text, 'a', len);
		for (size_t end = line_len; end <= len; end += line_len)
			text[end - 1] = '\n';

		CLEANUP(scan_destroyp)
		struct scan *scan = scan_start((struct blob){{text, len}}, &keeper, NULL);
		size_t done = 0;
		for (const struct span *piece; (piece = scan_next(scan));) {
			if (!piece->len)
				continue;
			assert_ptr_equal(piece->data, text + done);
			done += piece->len;
			assert_true(done == len || span_ends_with(*piece, "\n"));
		}
		assert_int_equal(done, len);
	}
}

static void run_out_of_memory(const void *at, struct span piece, UNUSED void *result)
{
	if (piece.data >= (const char *)at)
		memory_exhausted();
}

static struct error *scan_half(void *text)
{
	static const struct scanner scanner = {1, run_out_of_memory, keep_nothing};
	struct span all = *(struct span *)text;
	CLEANUP(scan_destroyp)
	struct scan *scan = scan_start((struct blob){all}, &scanner, all.data + all.len / 2);
	while (scan_next(scan))
		continue;
	return NULL;
}

TEST(any_threads_lack_of_memory_is_the_readers)
{
	enum { BYTES = 16 << 20 };
	AUTO_FREE char *text = memset(memory_array(BYTES, 1), '\n', BYTES);
	assert_fails_with(memory_try(scan_half, &(struct span){text, BYTES}), "too large");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_level_finds_the_same_separators),
		cmocka_unit_test(a_split_gives_each_field_and_its_key),
		cmocka_unit_test(every_level_masks_the_digits_after_0x),
		cmocka_unit_test(pieces_are_whole_lines_in_order),
		cmocka_unit_test(any_threads_lack_of_memory_is_the_readers),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
