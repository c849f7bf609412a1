#include "programs.h"

#include <sys/mman.h>

#include "base/file.h"
#include "object/binary.h"
#include "object/demangle/printed_name.h"
#include "object/dwarf/cfi.h"
#include "object/dwarf/frames.h"
#include "object/dwarf/lines.h"
#include "object/go/table.h"
#include "targets.h"

enum { MAX_FUNCTIONS = 16, PROBES_PER_FUNCTION = 8, REGISTERS = 17, QUERIES = 256 };

// Lets AddressSanitizer see a string that does not end where it should.
static void touch(const char *text)
{
	UNUSED volatile size_t len = strlen(text);
}

static void touch_frames(const struct frame_list *list)
{
	vec_for_each (frame, &list->frames) {
		touch(frame->function);
		touch(frame->file);
	}
}

static void add_probes(u64_vec *addresses, uint64_t start, uint64_t size)
{
	for (uint64_t i = 0; i <= PROBES_PER_FUNCTION; i++)
		vec_push(addresses, start + size * i / PROBES_PER_FUNCTION);
}

static void find_rules(struct elf_file *file, const u64_vec *addresses)
{
	struct cfi_table *table = cfi_table_open(file, file);
	CLEANUP(arena_deinit) struct arena rules = {0};
	vec_for_each (address, addresses) {
		struct cfi_row row;
		uint64_t start, limit;
		cfi_table_find_row(table, *address, REGISTERS, &rules, &row);
		cfi_table_find_function(table, *address, &start, &limit);
	}
	cfi_table_close(table);
}

static void probe_segments(struct elf_file *file, u64_vec *addresses)
{
	for (size_t i = 0; i < MIN(file->segments.len, MAX_FUNCTIONS); i++) {
		const GElf_Phdr *segment = &file->segments.items[i];
		struct load_range range = {segment->p_vaddr, segment->p_vaddr + segment->p_memsz,
					   segment->p_offset};
		uint64_t bias;
		if (succeeded(elf_file_bias(file, range, &bias)) || elf_file_fits(file, range))
			add_probes(addresses, segment->p_vaddr, segment->p_memsz);
	}
}

static void probe_symbols(const symbol_vec *symbols, u64_vec *addresses)
{
	for (size_t i = 0; i < MIN(symbols->len, MAX_FUNCTIONS); i++) {
		touch(symbols->items[i].name);
		add_probes(addresses, symbols->items[i].address, symbols->items[i].size);
	}
}

// Returns the path of a file that lasts as long as the descriptor.
static char *make_file(struct span content, int *fd_out)
{
	*fd_out = memfd_create("fuzzed", MFD_CLOEXEC);
	if (*fd_out < 0 || file_write_all(*fd_out, content))
		abort();
	return memory_printf("/proc/self/fd/%d", *fd_out);
}

void fuzz_elf_file(struct span input)
{
	CLEANUP(file_closep) int fd = -1;
	AUTO_FREE char *path = make_file(input, &fd);
	CLEANUP(binary_closep) struct binary *binary = NULL;
	if (!succeeded(binary_open(&(struct binary_request){.path = path}, &binary)))
		return;

	CLEANUP(vec_deinit) u64_vec addresses = {0};
	probe_segments(binary_file(binary), &addresses);
	probe_symbols(binary_symbols(binary), &addresses);
	CLEANUP(frame_list_deinit) struct frame_list list = {0};
	binary_find_frames(binary, addresses.items, addresses.len, BINARY_LINES, &list);
	touch_frames(&list);

	// The rules need a file of their own. This one is on the heap, where overruns show.
	CLEANUP(elf_file_closep) struct elf_file *copy = NULL;
	if (succeeded(elf_file_open_memory(input, path, &copy)))
		find_rules(copy, &addresses);
}

void fuzz_dwarf_package(struct span input)
{
	struct span program, package;
	CLEANUP(elf_file_closep) struct elf_file *file = NULL;
	if (!span_cut(input, "<package>", &program, &package) ||
	    !succeeded(elf_file_open_memory(program, "fuzzed", &file)))
		return;
	CLEANUP(file_closep) int fd = -1;
	CLEANUP(string_vec_deinit) string_vec paths = {0};
	vec_push(&paths, make_file(package, &fd));
	uint64_t start = elf_file_section(file, ".text").address;
	CLEANUP(vec_deinit) query_vec queries = {0};
	for (uint32_t i = 0; i < QUERIES; i++)
		vec_push(&queries, (struct query){start + 4ULL * i, i});
	queries_sort(&queries);
	CLEANUP(frame_list_deinit) struct frame_list list;
	frame_list_init(&list, queries.len);
	struct dwarf_reader *reader = dwarf_reader_open(file, NULL, &paths);
	if (reader)
		dwarf_reader_add_frames(reader, &queries, &list);
	touch_frames(&list);
	dwarf_reader_close(reader);
}

static void probe_go_function(const struct go_table *table, const struct go_function *function)
{
	CLEANUP(vec_deinit) u64_vec addresses = {0};
	add_probes(&addresses, function->entry, function->end - function->entry);
	CLEANUP(frame_list_deinit) struct frame_list list;
	frame_list_init(&list, addresses.len);
	for (size_t i = 0; i < addresses.len; i++) {
		int32_t delta;
		go_table_sp_delta(table, function, addresses.items[i], &delta);
		go_table_add_frames(table, addresses.items[i], &list, i);
	}
	touch_frames(&list);
}

void fuzz_go_table(struct span input)
{
	CLEANUP(elf_file_closep) struct elf_file *file = NULL;
	if (!succeeded(elf_file_open_memory(input, "fuzzed", &file)))
		return;
	struct go_table *table = go_table_open(file);
	for (size_t i = 0; table && i < MIN(go_table_count(table), MAX_FUNCTIONS); i++) {
		struct go_function function;
		if (go_table_function(table, i, &function))
			probe_go_function(table, &function);
	}
	go_table_close(table);
}

static void find_lines(const struct line_sections *sections)
{
	CLEANUP(vec_deinit) query_vec queries = {0};
	for (uint32_t i = 0; i < QUERIES; i++)
		vec_push(&queries, (struct query){(uint64_t)i * i, i});
	struct line_position positions[QUERIES] = {0};
	CLEANUP(arena_deinit) struct arena paths = {0};
	CLEANUP(line_table_deinit) struct line_table table;
	line_table_init(&table, sections, 0, "/src");
	line_table_find(&table, &queries, positions);
	for (size_t i = 0; i < QUERIES; i++)
		touch(line_table_path(&table, positions[i].file, &paths));
}

void fuzz_dwarf_lines(struct span input)
{
	find_lines(&(struct line_sections){input, input, input, .code_start = 1});
	find_lines(&(struct line_sections){input, input, input, .is_big_endian = true});
}

void fuzz_demangler(struct span input)
{
	CLEANUP(buffer_deinit) struct buffer name = {0};
	for (enum demangle_mode mode = DEMANGLE_SIMPLE; mode <= DEMANGLE_NONE; mode++) {
		if (demangle(&name, input, mode))
			touch(buffer_string(&name));
		if (printed_name_shorten(&name, input, mode))
			touch(buffer_string(&name));
	}
}
