// The CPU profile of gperftools, in machine words of the program that wrote it:
//
//	0, 3, DIALECT, PERIOD in microseconds, 0
//	COUNT, DEPTH, ADDRESS...     for each stack
//	0, 1, 0
//
// Text follows: a memory map, or in the Java dialect a table of names.
#include "base/cursor.h"
#include "format/legacy/drop_lists.h"
#include "format/legacy/java_names.h"
#include "format/legacy/legacy.h"
#include "format/legacy/memory_map.h"

struct words {
	struct cursor cursor;
	size_t size;
	bool is_big_endian;
};

struct header {
	bool is_java;
	uint64_t period_micros;
};

struct record {
	uint64_t count;
	size_t first, depth; // In `addresses`.
};

struct records {
	VEC(struct record) list;
	u64_vec addresses;
};

static void records_deinit(struct records *records)
{
	vec_deinit(&records->list);
	vec_deinit(&records->addresses);
}

static uint64_t next_word(struct words *words)
{
	uint64_t word = words->size == 8 ? cursor_u64(&words->cursor) : cursor_u32(&words->cursor);
	return words->is_big_endian ? __builtin_bswap64(word) >> (64 - 8 * words->size) : word;
}

// Finds the word size and byte order in which the input starts with a header.
static bool read_header(struct span input, struct words *words_out, struct header *header_out)
{
	for (unsigned layout = 0; layout < 4; layout++) {
		*words_out = (struct words){cursor_over(input), layout < 2 ? 4 : 8, layout % 2};
		uint64_t word[5];
		for (size_t i = 0; i < ARRAY_LEN(word); i++)
			word[i] = next_word(words_out);
		*header_out = (struct header){.is_java = word[2] == 1, .period_micros = word[3]};
		if (!words_out->cursor.fault && word[0] == 0 && word[1] == 3 && word[2] <= 1 &&
		    word[3] > 0 && word[4] == 0)
			return true;
	}
	return false;
}

static struct error *read_records(struct words *words, struct records *records, struct diag *diag)
{
	while (cursor_left(&words->cursor)) {
		size_t offset = cursor_offset(&words->cursor);
		struct record record = {.count = next_word(words), .first = records->addresses.len};
		record.depth = next_word(words);
		if (words->cursor.fault || record.depth > cursor_left(&words->cursor) / words->size)
			return error_new("truncated: the stack at byte %zu runs past the end",
					 offset);
		for (size_t i = 0; i < record.depth; i++)
			vec_push(&records->addresses, next_word(words));
		if (record.count == 0 && record.depth == 1 && vec_last(&records->addresses) == 0)
			return NULL;
		vec_push(&records->list, record);
	}
	diag_warn(diag, "the profile is incomplete: it has no end mark and no memory map");
	return NULL;
}

// The address that most leaves were called from, if there is a majority (Boyer and Moore's vote).
static uint64_t likeliest_caller(const struct records *records)
{
	uint64_t candidate = 0;
	size_t lead = 0;
	vec_for_each (record, &records->list) {
		if (record->depth < 2)
			continue;
		uint64_t caller = records->addresses.items[record->first + 1];
		if (lead == 0)
			candidate = caller;
		lead = caller == candidate ? lead + 1 : lead - 1;
	}
	return candidate;
}

static bool is_called_from(const struct records *records, const struct record *record,
			   uint64_t caller)
{
	return record->depth > 1 && records->addresses.items[record->first + 1] == caller;
}

// pprof: a caller shared by all but one in 32 of the leaves is taken for the signal handler.
static void drop_signal_frame(struct records *records)
{
	uint64_t caller = likeliest_caller(records);
	size_t others = 0;
	vec_for_each (record, &records->list)
		others += !is_called_from(records, record, caller);
	if (others > records->list.len / 32)
		return;
	vec_for_each (record, &records->list) {
		if (!is_called_from(records, record, caller))
			continue;
		uint64_t *leaf = &records->addresses.items[record->first++];
		leaf[1] = leaf[0];
		record->depth--;
	}
}

static struct error *add_samples(const struct records *records, struct address_stacks *stacks)
{
	vec_for_each (record, &records->list) {
		int64_t values[2] = {(int64_t)record->count};
		if (__builtin_mul_overflow(record->count, stacks->profile->period, &values[1]))
			return error_new("the time of a stack overflows 64 bits");
		for (size_t i = 0; i < record->depth; i++)
			address_stacks_push(stacks, records->addresses.items[record->first + i]);
		address_stacks_add_sample(stacks, 0, values);
	}
	return NULL;
}

static bool recognizes_binary_cpu(struct span input)
{
	return read_header(input, &(struct words){0}, &(struct header){0});
}

static struct error *read_binary_cpu(struct span input, struct profile *profile, struct diag *diag)
{
	struct words words;
	struct header header;
	read_header(input, &words, &header);
	if (__builtin_mul_overflow(header.period_micros, 1000, &profile->period))
		return error_new("the period overflows 64 bits");
	profile->period_type = profile_value_type(profile, "cpu", "nanoseconds");
	profile_add_sample_type(profile, "samples", "count");
	profile_add_sample_type(profile, "cpu", "nanoseconds");
	drop_list_apply(profile, DROP_SIGNAL_HANDLERS);

	CLEANUP(records_deinit) struct records records = {0};
	TRY(read_records(&words, &records, diag));
	CLEANUP(address_stacks_deinit) struct address_stacks stacks = {.profile = profile};
	if (header.is_java) {
		TRY(add_samples(&records, &stacks));
		java_names_read(cursor_rest(&words.cursor), &stacks);
		return NULL;
	}
	// The handler and the kernel's trampoline can each leave one.
	drop_signal_frame(&records);
	drop_signal_frame(&records);
	stacks.returns = RETURNS_ALL_BUT_LEAF;
	TRY(add_samples(&records, &stacks));
	address_stacks_drop_repeated_leaves(&stacks);
	memory_map_read(cursor_rest(&words.cursor), profile);
	return NULL;
}

const struct reader binary_cpu_reader = {"a gperftools CPU profile", recognizes_binary_cpu,
					 read_binary_cpu};
