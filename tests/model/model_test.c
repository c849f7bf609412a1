// Building profiles, merging and viewing them, and their labels.
#include "unit.h"

#include "model/builder.h"
#include "model/labels.h"
#include "model/sample_index.h"
#include "transform/merge/merge.h"

static struct profile *heap_profile(void)
{
	struct profile *profile = profile_create();
	profile_add_sample_type(profile, "objects", "count");
	profile_add_sample_type(profile, "space", "bytes");
	return profile;
}

static uint32_t frame(struct builder *builder, const char *name)
{
	return builder_named_frame(builder, span_of(name), SPAN(""), 0);
}

static struct label text_label(struct profile *profile, const char *key, const char *text)
{
	return (struct label){.key = profile_intern(profile, span_of(key)),
			      .text = profile_intern(profile, span_of(text))};
}

TEST(equal_stacks_add_up)
{
	CLEANUP(profile_destroyp) struct profile *profile = heap_profile();
	CLEANUP(builder_deinit) struct builder builder = {.profile = profile};
	for (int i = 0; i < 3; i++) {
		uint32_t stack[] = {frame(&builder, "leaf"), frame(&builder, "root")};
		assert_succeeds(builder_add(&builder, stack, 2, 0, (int64_t[]){1, 10}));
		assert_succeeds(builder_add(&builder, stack, 1, 0, (int64_t[]){2, 20}));
	}
	assert_int_equal(profile->locations.len, 2);
	assert_int_equal(profile->samples.len, 2);
	assert_memory_equal(profile->values.items, ((int64_t[]){3, 30, 6, 60}),
			    4 * sizeof(int64_t));
}

TEST(a_sum_never_wraps_around)
{
	CLEANUP(profile_destroyp) struct profile *profile = heap_profile();
	CLEANUP(builder_deinit) struct builder builder = {.profile = profile};
	assert_succeeds(builder_add(&builder, NULL, 0, 0, (int64_t[]){INT64_MAX, INT64_MIN}));
	assert_fails_with(builder_add(&builder, NULL, 0, 0, (int64_t[]){1, 0}), "overflow");
	assert_fails_with(builder_add(&builder, NULL, 0, 0, (int64_t[]){0, -1}), "overflow");
}

static void merge_one(struct merger *merger, const char *name, int64_t value)
{
	CLEANUP(profile_destroyp) struct profile *profile = heap_profile();
	CLEANUP(builder_deinit) struct builder builder = {.profile = profile};
	uint32_t stack[] = {frame(&builder, name)};
	assert_succeeds(builder_add(&builder, stack, 1, 0, (int64_t[]){value, value}));
	assert_succeeds(merger_add(merger, profile));
}

TEST(a_sample_that_cancels_out_in_a_partial_sum_keeps_its_place)
{
	CLEANUP(merger_deinit) struct merger first;
	CLEANUP(merger_deinit) struct merger later;
	merger_init(&first);
	merger_init(&later);
	merge_one(&first, "a", 1);
	merge_one(&later, "b", 5);
	merge_one(&later, "b", -5);
	merge_one(&later, "c", 3);
	assert_succeeds(merger_absorb(&first, &later));
	merge_one(&first, "b", 2);
	CLEANUP(profile_destroyp) struct profile *sum = merger_finish(&first);
	assert_int_equal(sum->samples.len, 3);
	assert_memory_equal(sum->values.items, ((int64_t[]){1, 1, 2, 2, 3, 3}),
			    6 * sizeof(int64_t));
}

TEST(the_order_of_keys_is_no_part_of_a_label_set)
{
	CLEANUP(profile_destroyp) struct profile *profile = heap_profile();
	struct label a1 = text_label(profile, "a", "1"), a2 = text_label(profile, "a", "2");
	struct label b = text_label(profile, "b", "1");
	uint32_t set = labels_intern(profile, (struct label[]){b, a1, a2}, 3);
	assert_int_equal(labels_intern(profile, (struct label[]){a1, b, a2}, 3), set);
	assert_int_not_equal(labels_intern(profile, (struct label[]){a2, a1, b}, 3), set);
	assert_int_equal(labels_intern(profile, NULL, 0), 0);
}

static bool keep_second(UNUSED void *context, UNUSED struct sample *sample, size_t index)
{
	return index == 1;
}

TEST(changing_a_view_leaves_its_parent_alone)
{
	CLEANUP(profile_destroyp) struct profile *profile = heap_profile();
	profile_add_sample(profile, NULL, 0, 0, (int64_t[]){1, 10});
	profile_add_sample(profile, NULL, 0, 0, (int64_t[]){2, 20});

	CLEANUP(profile_destroyp) struct profile *view = profile_create_view(profile);
	labels_set_on_all(view, text_label(view, "key", "text"));
	profile_retain_samples(view, keep_second, NULL);
	assert_int_equal(view->samples.len, 1);
	assert_int_equal(profile_values(view, 0)[1], 20);
	assert_int_equal(labels_of(view, view->samples.items[0].label_set).len, 1);

	assert_int_equal(profile->samples.len, 2);
	assert_int_equal(profile_values(profile, 0)[1], 10);
	assert_int_equal(profile->samples.items[1].label_set, 0);
	assert_int_equal(strtab_find(profile->strings, SPAN("key")), NO_INDEX);
}

static size_t index_of(const struct profile *profile, const char *choice)
{
	size_t index;
	assert_succeeds(sample_index_find(profile, choice, &index));
	return index;
}

TEST(a_sample_type_is_chosen_by_number_name_or_default)
{
	CLEANUP(profile_destroyp) struct profile *profile = heap_profile();
	assert_int_equal(index_of(profile, ""), 1);
	assert_int_equal(index_of(profile, "0"), 0);
	assert_int_equal(index_of(profile, "inuse_objects"), 0);
	profile->default_sample_type = profile_intern(profile, SPAN("objects"));
	assert_int_equal(index_of(profile, ""), 0);

	size_t index;
	assert_fails_with(sample_index_find(profile, "2", &index), "sample_index");
	assert_fails_with(sample_index_find(profile, "-1", &index), "sample_index");
	assert_fails_with(sample_index_find(profile, "alloc_space", &index), "objects");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(equal_stacks_add_up),
		cmocka_unit_test(a_sum_never_wraps_around),
		cmocka_unit_test(a_sample_that_cancels_out_in_a_partial_sum_keeps_its_place),
		cmocka_unit_test(the_order_of_keys_is_no_part_of_a_label_set),
		cmocka_unit_test(changing_a_view_leaves_its_parent_alone),
		cmocka_unit_test(a_sample_type_is_chosen_by_number_name_or_default),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
