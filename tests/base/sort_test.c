// Sorting by keys, against sorting by comparison.
#include "unit.h"

#include "base/arena.h"
#include "base/hash.h"
#include "base/sort.h"

struct row {
	int64_t weight;
	struct span name;
	uint64_t last;
	size_t place;
};

typedef VEC(struct row) row_vec;

static uint64_t heaviest_first(const void *row, UNUSED void *context)
{
	return sort_descending(sort_signed(((const struct row *)row)->weight));
}

static struct span name_of(const void *row, void *reads)
{
	++*(size_t *)reads;
	return ((const struct row *)row)->name;
}

static uint64_t last_of(const void *row, UNUSED void *context)
{
	return ((const struct row *)row)->last;
}

static int compare_rows(const void *left, const void *right, UNUSED void *context)
{
	const struct row *a = left, *b = right;
	int order = COMPARE(b->weight, a->weight);
	order = order ? order : span_compare(a->name, b->name);
	order = order ? order : COMPARE(a->last, b->last);
	return order ? order : COMPARE(a->place, b->place);
}

static uint64_t draw(uint64_t *seed, uint64_t limit)
{
	return hash_mix(0, ++*seed) % limit;
}

// Names share starts of any length, and end in the bytes that padding could be taken for.
static struct row draw_row(uint64_t *seed, size_t shared_len, size_t place, struct arena *arena)
{
	static const int64_t weights[] = {0, 1, -1, 256, 1 << 20, INT64_MAX, INT64_MIN};
	char name[700];
	size_t len = draw(seed, 8) ? shared_len : draw(seed, shared_len + 1);
	memset(name, 'a', len);
	for (size_t more = draw(seed, 11); more--;)
		name[len++] = "\0a\xff"[draw(seed, 3)];
	return (struct row){weights[draw(seed, ARRAY_LEN(weights))],
			    arena_copy(arena, (struct span){name, len}),
			    draw(seed, 3) << draw(seed, 63), place};
}

TEST(keys_give_the_order_of_a_stable_sort)
{
	for (uint64_t round = 0; round < 300; round++) {
		uint64_t seed = round << 32;
		CLEANUP(arena_deinit) struct arena arena = {0};
		CLEANUP(vec_deinit) row_vec rows = {0};
		CLEANUP(vec_deinit) row_vec expected = {0};
		size_t shared_len = draw(&seed, round % 2 ? 20 : 600), reads = 0;
		for (size_t count = draw(&seed, round % 3 ? 100 : 3000); rows.len < count;)
			vec_push(&rows, draw_row(&seed, shared_len, rows.len, &arena));
		vec_append(&expected, rows.items, rows.len);

		vec_sort(&expected, compare_rows, NULL);
		vec_sort_by(&rows, &reads, {.number = heaviest_first}, {.text = name_of},
			    {.number = last_of});
		for (size_t i = 0; i < rows.len; i++)
			assert_int_equal(rows.items[i].place, expected.items[i].place);
		assert_true(reads <= rows.len);
	}
}

TEST(a_later_key_is_read_only_for_ties)
{
	CLEANUP(vec_deinit) row_vec rows = {0};
	for (int64_t i = 0; i < 1000; i++)
		vec_push(&rows, {MAX(i, 1), SPAN("same")});
	size_t reads = 0;
	vec_sort_by(&rows, &reads, {.number = heaviest_first}, {.text = name_of});
	assert_int_equal(reads, 2);
	assert_int_equal(rows.items->weight, 999);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(keys_give_the_order_of_a_stable_sort),
		cmocka_unit_test(a_later_key_is_read_only_for_ties),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
