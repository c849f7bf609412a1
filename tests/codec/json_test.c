#include "codec/json.h"

#include "unit.h"

TEST(follows_paths_and_answers_nothing_for_missing_ones)
{
	CLEANUP(json_destroyp) struct json *root = NULL;
	assert_succeeds(json_parse(SPAN("{\"z\": [1, \"a\\u0000b\", true], \"a\": null}"), &root));
	const struct json *list = json_member(root, "z");
	assert_int_equal(json_item_count(list), 3);
	assert_true(span_equal(json_text(json_item(list, 1)), SPAN("a\0b")));
	assert_true(json_flag(json_item(list, 2)));
	assert_int_equal(json_kind_of(json_item(list, 0)), JSON_KIND_NUMBER);
	assert_int_equal(json_kind_of(json_member(root, "a")), JSON_KIND_NONE);
	assert_span(json_text(json_member(json_item(list, 7), "x")), "");

	struct json_members members = {root};
	assert_true(json_next_member(&members));
	assert_span(members.key, "z");
	assert_true(json_next_member(&members));
	assert_span(members.key, "a");
	assert_false(json_next_member(&members));
	assert_false(json_next_member(&(struct json_members){list}));
}

TEST(keeps_whole_numbers_exact)
{
	CLEANUP(json_destroyp) struct json *root = NULL;
	assert_succeeds(json_parse(SPAN("[9007199254740993, 3.0, 3.5, 1e30]"), &root));
	int64_t value = 0;
	assert_true(json_to_i64(json_item(root, 0), &value));
	assert_int_equal(value, 9007199254740993);
	assert_true(json_to_i64(json_item(root, 1), &value));
	assert_false(json_to_i64(json_item(root, 2), &value));
	assert_false(json_to_i64(json_item(root, 3), &value));
	assert_int_equal(value, 3);
}

TEST(bears_huge_numbers_and_invalid_utf8)
{
	CLEANUP(json_destroyp) struct json *root = NULL;
	assert_succeeds(json_parse(SPAN("[18446744073709551615, \"a\xff\"]"), &root));
	assert_span(json_text(json_item(root, 1)), "a\xef\xbf\xbd");
}

TEST(tells_truncated_from_bad)
{
	struct span whole = SPAN("{\"a\": [1.5, \"x\\n\", true]}");
	struct json *root = NULL;
	for (size_t len = 0; len < whole.len; len++)
		assert_fails_with(json_parse(span_head(whole, len), &root), "truncated");
	assert_fails_with(json_parse(SPAN("{\n\"a\" 1, \"b\": 2}"), &root), "line 2");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(follows_paths_and_answers_nothing_for_missing_ones),
		cmocka_unit_test(keeps_whole_numbers_exact),
		cmocka_unit_test(bears_huge_numbers_and_invalid_utf8),
		cmocka_unit_test(tells_truncated_from_bad),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
