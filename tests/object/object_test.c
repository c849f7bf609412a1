// What the command line cannot reach: local paths, and this very process as an example.
#include <link.h>
#include <unistd.h>

#include "base/file.h"
#include "object/binary.h"
#include "unit.h"

static int first_bias(struct dl_phdr_info *info, UNUSED size_t size, void *bias_out)
{
	*(uint64_t *)bias_out = info->dlpi_addr;
	return 1;
}

static struct load_range mapping_of(uint64_t address)
{
	CLEANUP(blob_deinit) struct blob maps = {0};
	assert_succeeds(blob_read_regular(&maps, "/proc/self/maps"));
	struct load_range range = {0};
	for (struct span rest = maps.bytes, line;
	     range.limit <= address && span_next_line(&rest, &line);) {
		span_take_u64(&line, 16, &range.start);
		line = span_skip(line, strlen("-"));
		span_take_u64(&line, 16, &range.limit);
		line = span_skip(line, strlen(" r-xp "));
		span_take_u64(&line, 16, &range.offset);
	}
	return range;
}

TEST(names_its_own_code_through_a_local_path)
{
	struct binary_request request = {"/gone/program (deleted)", "/proc/self/exe"};
	CLEANUP(binary_closep) struct binary *binary = NULL;
	assert_succeeds(binary_open(&request, &binary));

	uint64_t address = (uintptr_t)first_bias, bias, loader_bias = 1;
	dl_iterate_phdr(first_bias, &loader_bias);
	assert_succeeds(elf_file_bias(binary_file(binary), mapping_of(address), &bias));
	assert_int_equal(bias, loader_bias);
	assert_true(elf_file_fits(binary_file(binary), mapping_of(address)));

	uint64_t addresses[] = {address - bias, UINT64_MAX, address - bias};
	CLEANUP(frame_list_deinit) struct frame_list list = {0};
	binary_find_frames(binary, addresses, ARRAY_LEN(addresses), BINARY_NAMES, &list);
	assert_string_equal(list.frames.items[list.runs[0].first].function, "first_bias");
	assert_int_equal(list.runs[1].count, 0);
	assert_string_equal(list.frames.items[list.runs[2].first].function, "first_bias");
}

TEST(a_failed_local_path_is_not_replaced_by_our_own_file)
{
	struct binary_request request = {"/proc/self/exe", "/gone/root/proc/self/exe"};
	struct binary *binary;
	assert_fails_with(binary_open(&request, &binary), "No such file");
}

TEST(finds_debug_files_under_the_root_of_a_local_path)
{
	CLEANUP(elf_file_closep) struct elf_file *own = NULL;
	assert_succeeds(elf_file_open("/proc/self/exe", &own));
	assert_true(own->build_id[0]);
	char root[] = "/tmp/object_test.XXXXXX";
	assert_non_null(mkdtemp(root));
	AUTO_FREE char *path =
		memory_printf("%s/usr/lib/debug/.build-id/%.2s", root, own->build_id);
	AUTO_FREE char *link = memory_printf("%s/%s.debug", path, own->build_id + 2);
	AUTO_FREE char *local_path = memory_printf("%s/srv/program", root);
	assert_succeeds(file_make_folders(path, 0700));
	assert_int_equal(symlink("/proc/self/exe", link), 0);

	struct binary_request request = {"/srv/program", local_path};
	CLEANUP(elf_file_closep) struct elf_file *debug = locate_debug_file(&request, own);
	unlink(link);
	for (; strlen(path) >= strlen(root); *strrchr(path, '/') = '\0')
		rmdir(path);
	assert_non_null(debug);
	assert_string_equal(debug->path, link);
}

TEST(symbols_without_a_size_reach_to_the_next)
{
	const struct symbol given[] = {
		{0x40, 0x100, "open_ended", .size_is_limit = true},
		{0x10, 0x20, "alias", .rank = 1},
		{0x10, 0x20, "outer", .rank = 2},
		{0x14, 0x100, "label", .size_is_limit = true},
		{0x18, 0x4, "inner"},
		{0x50, 0x8, "last"},
	};
	CLEANUP(vec_deinit) symbol_vec symbols = {0};
	vec_append(&symbols, given, ARRAY_LEN(given));
	symbol_table_finish(&symbols);

	static const struct {
		uint64_t address;
		const char *name;
	} cases[] = {{0xf, ""},	      {0x10, "outer"}, {0x15, "outer"},	     {0x1b, "inner"},
		     {0x1c, "outer"}, {0x30, ""},      {0x4f, "open_ended"}, {0x58, ""}};
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		const struct symbol *symbol = symbol_table_find(&symbols, cases[i].address);
		assert_string_equal(symbol ? symbol->name : "", cases[i].name);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_its_own_code_through_a_local_path),
		cmocka_unit_test(a_failed_local_path_is_not_replaced_by_our_own_file),
		cmocka_unit_test(finds_debug_files_under_the_root_of_a_local_path),
		cmocka_unit_test(symbols_without_a_size_reach_to_the_next),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
