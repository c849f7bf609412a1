// Spans, UTF-8, paths and buffers.
#include "unit.h"

#include "base/hash.h"
#include "base/path.h"
#include "base/utf8.h"

TEST(fields_keep_empty_ones_but_the_last)
{
	struct span rest = SPAN(",a,,b,"), field;
	const char *expected[] = {"", "a", "", "b"};
	for (size_t i = 0; i < ARRAY_LEN(expected); i++) {
		assert_true(span_next_field(&rest, ',', &field));
		assert_span(field, expected[i]);
	}
	assert_false(span_next_field(&rest, ',', &field));
}

TEST(lines_end_in_lf_or_crlf_or_nothing)
{
	struct span rest = SPAN("a\r\n\nb\rc"), line;
	const char *expected[] = {"a", "", "b\rc"};
	for (size_t i = 0; i < ARRAY_LEN(expected); i++) {
		assert_true(span_next_line(&rest, &line));
		assert_span(line, expected[i]);
	}
	assert_false(span_next_line(&rest, &line));
}

TEST(spans_see_past_a_nul)
{
	assert_true(span_compare(SPAN("a\0b"), SPAN("a\0c")) < 0);
	assert_true(span_compare(SPAN("a"), SPAN("a\0")) < 0);
	assert_true(span_compare(SPAN("z"), SPAN("\xc3")) < 0);
	assert_int_equal(span_find(SPAN("a\0bc"), SPAN("bc")), 2);
	assert_int_equal(span_find((struct span){0}, SPAN("a")), NOT_FOUND);
}

TEST(a_search_finds_the_first_match_in_texts_of_any_length)
{
	char text[400], needle[6];
	for (uint64_t round = 0; round < 5000; round++) {
		size_t len = hash_mix(round, 1) % sizeof(text),
		       needle_len = 1 + round % sizeof(needle);
		for (size_t i = 0; i < len; i++)
			text[i] = "ab\0"[hash_mix(round, i << 20) % 3];
		for (size_t i = 0; i < needle_len; i++)
			needle[i] = "ab\0"[hash_mix(round, (i + 1) << 40) % 3];
		const char *found = memmem(text, len, needle, needle_len);
		assert_int_equal(
			span_find((struct span){text, len}, (struct span){needle, needle_len}),
			found ? (size_t)(found - text) : NOT_FOUND);
	}
}

TEST(cut_splits_at_the_first_separator)
{
	struct span before, after;
	assert_true(span_cut(SPAN("a::b::c"), "::", &before, &after));
	assert_span(before, "a");
	assert_span(after, "b::c");
	assert_false(span_cut(SPAN("a:b"), "::", &before, &after));
	assert_span(before, "a:b");
	assert_span(after, "");
}

TEST(integers_are_read_to_their_limits)
{
	uint64_t natural;
	assert_true(span_to_u64(SPAN("18446744073709551615"), 10, &natural));
	assert_int_equal(natural, UINT64_MAX);
	assert_true(span_to_u64(SPAN("00000000000000000fF"), 16, &natural));
	assert_int_equal(natural, 255);
	assert_false(span_to_u64(SPAN("18446744073709551616"), 10, &natural));
	assert_false(span_to_u64(SPAN("10000000000000000"), 16, &natural));
	assert_false(span_to_u64(SPAN("8"), 8, &natural));

	int64_t value;
	assert_true(span_to_i64(SPAN("-9223372036854775808"), &value));
	assert_int_equal(value, INT64_MIN);
	assert_true(span_to_i64(SPAN("+9223372036854775807"), &value));
	assert_int_equal(value, INT64_MAX);
	const char *bad[] = {
		"9223372036854775808", "-9223372036854775809", "", "-", "+-1", " 1", "1x"};
	for (size_t i = 0; i < ARRAY_LEN(bad); i++)
		assert_false(span_to_i64(span_of(bad[i]), &value));
}

TEST(a_real_number_ends_with_its_span)
{
	double value;
	assert_true(span_to_double((struct span){"1.5e3", 3}, &value));
	assert_true(value == 1.5);
	assert_false(span_to_double(SPAN("1.5x"), &value));
	assert_false(span_to_double(SPAN(""), &value));
}

TEST(every_character_survives_encoding)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	for (uint32_t c = 0; c <= 0x10ffff; c = c == 0xd7ff ? 0xe000 : c + 1) {
		text.len = 0;
		utf8_add_character(&text, c);
		struct span rest = buffer_span(&text);
		assert_int_equal(utf8_next(&rest), c);
		assert_int_equal(rest.len, 0);
	}
}

TEST(each_invalid_byte_counts_as_a_character)
{
	const char *invalid[] = {
		"\x80",		    // A lone continuation.
		"\xc0\xaf",	    // Overlong.
		"\xe0\x9f\xbf",	    // Overlong.
		"\xed\xa0\x80",	    // A surrogate.
		"\xf4\x90\x80\x80", // Beyond Unicode.
		"\xe2\x82",	    // Cut off.
	};
	for (size_t i = 0; i < ARRAY_LEN(invalid); i++) {
		assert_false(utf8_is_valid(span_of(invalid[i])));
		assert_int_equal(utf8_count(span_of(invalid[i])), strlen(invalid[i]));
	}
	CLEANUP(buffer_deinit) struct buffer text = {0};
	utf8_add_repaired(&text, SPAN("é\xffz"));
	assert_span(buffer_span(&text), "é\uFFFDz");
}

TEST(printable_text_cannot_steer_a_terminal)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	utf8_add_printable(&text, SPAN("é\t\n\033[2J\r\0\x7f\xc2\x9b\x9b"));
	assert_span(buffer_span(&text), "é\t\n\\x1b[2J\\x0d\\x00\\x7f\\xc2\\x9b\\x9b");
}

TEST(paths_are_cleaned_as_go_cleans_them)
{
	const char *cases[][2] = {
		{"", "."},
		{"/", "/"},
		{"a/b", "a/b"},
		{"a//b/", "a/b"},
		{"./a/./b", "a/b"},
		{"a/..", "."},
		{"/a/..", "/"},
		{"/../a", "/a"},
		{"a/../../b", "../b"},
		{"../a/..", ".."},
		{"../../a", "../../a"},
		{"/a/b/../../c", "/c"},
		{"a/...", "a/..."},
		{"//a", "/a"},
		{"a/.b", "a/.b"},
	};
	CLEANUP(buffer_deinit) struct buffer clean = {0};
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		path_clean(&clean, span_of(cases[i][0]));
		assert_span(buffer_span(&clean), cases[i][1]);
	}
}

TEST(a_plainly_clean_path_needs_no_cleaning)
{
	CLEANUP(buffer_deinit) struct buffer clean = {0};
	// Counting in base 3 spells every short path.
	for (unsigned number = 0; number < 20000; number++) {
		char letters[16];
		struct span path = {letters, 0};
		for (unsigned rest = number; rest; rest = (rest - 1) / 3)
			letters[path.len++] = "a./"[(rest - 1) % 3];
		path_clean(&clean, path);
		assert_true(!path_is_plainly_clean(path) || span_equal(path, buffer_span(&clean)));
	}
}

TEST(paths_split_into_folder_and_base)
{
	const char *cases[][3] = {
		{"", ".", "."},	  {"/", "/", "/"},    {"a", ".", "a"},
		{"/a", "/", "a"}, {"a//b", "a", "b"}, {"/a/b/", "/a/b", "b"},
	};
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		assert_span(path_folder(span_of(cases[i][0])), cases[i][1]);
		assert_span(path_base(span_of(cases[i][0])), cases[i][2]);
	}
}

TEST(buffers_align_by_characters)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	utf8_add_right_aligned(&text, SPAN("µs"), 4);
	utf8_add_left_aligned(&text, SPAN("é"), 3);
	utf8_add_right_aligned(&text, SPAN("wide"), 2);
	buffer_add_i64(&text, INT64_MIN);
	assert_span(buffer_span(&text), "  µsé  wide-9223372036854775808");
}

TEST(formatted_text_of_any_length_is_whole)
{
	for (int width = 1; width < 1100; width++) {
		CLEANUP(buffer_deinit) struct buffer text = {0};
		buffer_printf(&text, "%*d", width, 7);
		assert_int_equal(text.len, width);
		assert_span(span_trim(buffer_span(&text)), "7");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(fields_keep_empty_ones_but_the_last),
		cmocka_unit_test(lines_end_in_lf_or_crlf_or_nothing),
		cmocka_unit_test(spans_see_past_a_nul),
		cmocka_unit_test(a_search_finds_the_first_match_in_texts_of_any_length),
		cmocka_unit_test(cut_splits_at_the_first_separator),
		cmocka_unit_test(integers_are_read_to_their_limits),
		cmocka_unit_test(a_real_number_ends_with_its_span),
		cmocka_unit_test(every_character_survives_encoding),
		cmocka_unit_test(each_invalid_byte_counts_as_a_character),
		cmocka_unit_test(printable_text_cannot_steer_a_terminal),
		cmocka_unit_test(paths_are_cleaned_as_go_cleans_them),
		cmocka_unit_test(a_plainly_clean_path_needs_no_cleaning),
		cmocka_unit_test(paths_split_into_folder_and_base),
		cmocka_unit_test(buffers_align_by_characters),
		cmocka_unit_test(formatted_text_of_any_length_is_whole),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
