// Vectors, arenas, hash tables, and the interned strings that are built on them.
#include "unit.h"

#include "model/strtab.h"

TEST(a_borrowing_vector_copies_before_it_grows)
{
	uint32_t lent[] = {1, 2, 3};
	CLEANUP(vec_deinit) index_vec vec = {.items = lent, .len = 2};
	vec_push(&vec, 9);
	assert_int_equal(lent[2], 3);
	assert_memory_equal(vec.items, ((uint32_t[]){1, 2, 9}), sizeof(lent));
}

TEST(a_vector_can_push_its_own_item)
{
	CLEANUP(vec_deinit) index_vec vec = {0};
	vec_push(&vec, 7);
	for (int i = 0; i < 1000; i++)
		vec_push(&vec, vec.items[0]);
	assert_int_equal(vec_last(&vec), 7);
}

TEST(arena_memory_is_zeroed_aligned_and_stays)
{
	CLEANUP(arena_deinit) struct arena arena = {0};
	struct span first = arena_copy(&arena, SPAN("first"));
	for (size_t size = 1; size < 4 << 20; size = size * 3 + 1) {
		arena_copy(&arena, SPAN("ab"));
		char *block = arena_alloc(&arena, size);
		assert_int_equal((uintptr_t)block % _Alignof(max_align_t), 0);
		assert_int_equal(block[0] | block[size - 1], 0);
		memset(block, 1, size);
	}
	assert_string_equal(first.data, "first");
}

// Stores keep these hashes, so they must never change.
TEST(hashes_are_those_of_xxh3)
{
	assert_int_equal(hash_bytes("", 0), 0x2d06800538d394c2);
	assert_int_equal(hash_bytes_128("", 0).high, 0x99aa06d3014798d8);
	uint8_t enough_for_vectors[3000];
	for (size_t i = 0; i < sizeof(enough_for_vectors); i++)
		enough_for_vectors[i] = (uint8_t)(i * 7);
	assert_int_equal(hash_bytes_128(enough_for_vectors, sizeof(enough_for_vectors)).low,
			 0x6168bb188259cccf);
}

TEST(an_index_finds_all_items_of_one_hash)
{
	enum { HASHES = 7, EACH = 100 };
	CLEANUP(hash_index_deinit) struct hash_index index = {0};
	for (uint32_t item = 0; item < HASHES * EACH; item++) {
		// These hashes fall on the last slots, so probing wraps around.
		struct hash_probe probe = hash_index_probe(&index, UINT32_MAX - item % HASHES);
		uint32_t seen = 0;
		for (uint32_t other; hash_index_next(&index, &probe, &other); seen++)
			assert_int_equal(other % HASHES, item % HASHES);
		assert_int_equal(seen, item / HASHES);
		hash_index_insert(&index, &probe, item);
	}
}

TEST(a_number_map_keeps_the_first_value_of_any_key)
{
	CLEANUP(number_map_deinit) struct number_map map = {0};
	assert_int_equal(number_map_get(&map, 0), NO_INDEX);
	for (uint32_t i = 0; i < 50000; i++)
		assert_int_equal(number_map_intern(&map, number_pair(i, 0), i), i);
	for (uint32_t i = 0; i < 50000; i++) {
		assert_int_equal(number_map_intern(&map, number_pair(i, 0), 1), i);
		assert_int_equal(number_map_get(&map, number_pair(i, 1)), NO_INDEX);
	}
}

TEST(equal_strings_have_equal_ids)
{
	CLEANUP(strtab_destroyp) struct strtab *tab = strtab_create(NULL);
	assert_int_equal(strtab_intern(tab, (struct span){0}), 0);
	assert_int_equal(strtab_intern(tab, SPAN("a")), 1);
	assert_int_equal(strtab_intern(tab, SPAN("a\0")), 2);
	assert_int_equal(strtab_intern(tab, SPAN("a")), 1);
	assert_int_equal(strtab_find(tab, SPAN("b")), NO_INDEX);
}

TEST(a_child_table_leaves_its_parent_alone)
{
	CLEANUP(strtab_destroyp) struct strtab *parent = strtab_create(NULL);
	str_id old = strtab_intern(parent, SPAN("old"));
	CLEANUP(strtab_destroyp) struct strtab *child = strtab_create(parent);
	str_id new = strtab_intern(child, SPAN("new"));
	assert_int_equal(strtab_intern(child, SPAN("old")), old);
	assert_span(strtab_text(child, old), "old");
	assert_span(strtab_text(child, new), "new");
	assert_int_equal(strtab_find(parent, SPAN("new")), NO_INDEX);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_borrowing_vector_copies_before_it_grows),
		cmocka_unit_test(a_vector_can_push_its_own_item),
		cmocka_unit_test(arena_memory_is_zeroed_aligned_and_stays),
		cmocka_unit_test(hashes_are_those_of_xxh3),
		cmocka_unit_test(an_index_finds_all_items_of_one_hash),
		cmocka_unit_test(a_number_map_keeps_the_first_value_of_any_key),
		cmocka_unit_test(equal_strings_have_equal_ids),
		cmocka_unit_test(a_child_table_leaves_its_parent_alone),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
