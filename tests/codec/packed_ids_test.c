// Each processor's way to decode and encode a stack's ids gives what plain varints give.
#include "unit.h"

#include "codec/packed_ids.h"
#include "codec/protobuf.h"

enum { MOST_BYTES = 200 };

static size_t decode_plainly(struct span packed, uint32_t max_id, uint32_t *out)
{
	size_t count = 0;
	for (struct cursor cur = cursor_over(packed); cursor_left(&cur);) {
		size_t start = cursor_offset(&cur);
		uint64_t id = cursor_varint(&cur);
		if (cur.fault || cursor_offset(&cur) - start > 4 || id == 0 || id > max_id)
			return SIZE_MAX;
		out[count++] = (uint32_t)id - 1;
	}
	return count;
}

TEST(every_level_agrees_on_sound_and_damaged_runs)
{
	unsigned seed = 1;
	size_t sound = 0, damaged = 0;
	for (int round = 0; round < 50000; round++) {
		char bytes[MOST_BYTES + MAX_VARINT_BYTES + PACKED_IDS_SLACK], *end = bytes;
		for (size_t i = 0; i < sizeof(bytes); i++)
			bytes[i] = (char)rand_r(&seed);
		int bits = 1 + rand_r(&seed) % 29;
		uint32_t max_id = round % 16 ? 1U << bits : UINT32_MAX;
		for (int len = rand_r(&seed) % MOST_BYTES; end - bytes < len;) {
			uint32_t id = 1 + (rand_r(&seed) % (1U << bits) >> rand_r(&seed) % bits);
			char *plain_end = protobuf_put_varint(end, id);
			char quick[MAX_VARINT_BYTES];
			assert_int_equal(protobuf_put_id(quick, id) - quick, plain_end - end);
			assert_memory_equal(quick, end, (size_t)(plain_end - end));
			end = plain_end;
		}
		struct span packed = {bytes, (size_t)(end - bytes)};
		if (round % 2 && packed.len)
			bytes[(size_t)rand_r(&seed) % packed.len] =
				"\0\x80\xff\x7f"[rand_r(&seed) % 4];

		uint32_t expected[sizeof(bytes)], got[sizeof(bytes)];
		size_t count = decode_plainly(packed, max_id, expected);
		*(count == SIZE_MAX ? &damaged : &sound) += 1;
		for (enum cpu_level level = CPU_PORTABLE; level <= cpu_level(); level++) {
			uint32_t *got_end = packed_ids_decode(level, packed, max_id, got);
			assert_int_equal(got_end ? (size_t)(got_end - got) : SIZE_MAX, count);
			if (got_end)
				assert_memory_equal(got, expected, count * sizeof(*got));
		}
	}
	assert_true(sound > 10000 && damaged > 5000);
}

TEST(every_level_encodes_ids_of_all_lengths)
{
	unsigned seed = 1;
	for (int round = 0; round < 20000; round++) {
		size_t count = (size_t)rand_r(&seed) % 40;
		AUTO_FREE uint32_t *indexes = NEW_ARRAY(uint32_t, count);
		char expected[MOST_BYTES], got[MOST_BYTES + PACKED_IDS_SLACK], *end = expected;
		for (size_t i = 0; i < count; i++) {
			uint32_t limit = 1U << rand_r(&seed) % 29;
			uint32_t id = rand_r(&seed) % 2 ? rand_r(&seed) % limit
							: limit - rand_r(&seed) % 2;
			id = MIN(MAX(id, 1), PACKED_IDS_MAX);
			indexes[i] = id - 1;
			end = protobuf_put_varint(end, id);
		}
		for (enum cpu_level level = CPU_PORTABLE; level <= cpu_level(); level++) {
			assert_int_equal(packed_ids_encode(level, indexes, count, got) - got,
					 end - expected);
			assert_memory_equal(got, expected, (size_t)(end - expected));
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_level_agrees_on_sound_and_damaged_runs),
		cmocka_unit_test(every_level_encodes_ids_of_all_lengths),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
