#include "object/binary.h"

#include "codec/section_packing.h"
#include "object/dwarf/frames.h"
#include "object/go/table.h"

enum { MAX_MINI_DEBUG_INFO = 1 << 30 };

// All but `file` and `go` is read on first use.
struct binary {
	struct binary_request request;
	struct arena strings;
	struct elf_file *file, *debug, *shared_dwarf, *mini_debug;
	struct go_table *go;
	struct dwarf_reader *dwarf;
	string_vec package_paths;
	const char *missing_part;
	symbol_vec symbols;
	bool has_sought_debug, has_read_dwarf, has_read_symbols;
};

struct error *binary_open(const struct binary_request *request, struct binary **binary_out)
{
	struct elf_file *file;
	TRY(locate_binary(request, &file));
	struct binary *binary = NEW(struct binary);
	binary->file = file;
	binary->go = go_table_open(file);
	binary->request = (struct binary_request){
		.path = arena_copy(&binary->strings, span_of(request->path)).data,
		.local_path = arena_copy(&binary->strings, span_of(request->local_path)).data,
		.servers = request->servers,
	};
	*binary_out = binary;
	return NULL;
}

void binary_close(struct binary *binary)
{
	if (!binary)
		return;
	vec_deinit(&binary->symbols);
	dwarf_reader_close(binary->dwarf);
	string_vec_deinit(&binary->package_paths);
	go_table_close(binary->go);
	elf_file_close(binary->mini_debug);
	elf_file_close(binary->shared_dwarf);
	if (binary->debug != binary->file)
		elf_file_close(binary->debug);
	elf_file_close(binary->file);
	arena_deinit(&binary->strings);
	free(binary);
}

struct elf_file *binary_file(const struct binary *binary)
{
	return binary->file;
}

struct elf_file *binary_debug_file(struct binary *binary)
{
	// The answer is kept, since unpacking a damaged section can leave it empty.
	if (!binary->has_sought_debug)
		binary->debug = elf_file_has_section(binary->file, ".debug_info")
					? binary->file
					: locate_debug_file(&binary->request, binary->file);
	binary->has_sought_debug = true;
	return binary->debug;
}

// Fedora and others keep the symbols of a stripped file in it, as a small ELF file packed with xz.
static struct elf_file *open_mini_debug_info(struct elf_file *file)
{
	struct span packed = elf_file_section(file, ".gnu_debugdata").bytes;
	CLEANUP(blob_deinit) struct blob image = {0};
	struct elf_file *mini = NULL;
	if (packed.len && xz_unpack(packed, MAX_MINI_DEBUG_INFO, &image))
		error_destroy(elf_file_open_memory(image.bytes, file->path, &mini));
	return mini;
}

static void add_go_symbols(symbol_vec *symbols, const struct go_table *table)
{
	for (size_t i = 0; i < go_table_count(table); i++) {
		struct go_function function;
		// These names are the ones in Go's profiles; the linker's may have suffixes.
		if (go_table_function(table, i, &function))
			vec_push(symbols, (struct symbol){.address = function.entry,
							  .size = function.end - function.entry,
							  .name = function.name,
							  .rank = UINT64_MAX,
							  .size_is_limit = true});
	}
}

const symbol_vec *binary_symbols(struct binary *binary)
{
	symbol_vec *symbols = &binary->symbols;
	if (binary->has_read_symbols)
		return symbols;
	binary->has_read_symbols = true;
	struct elf_file *debug = binary_debug_file(binary);
	if (!debug)
		debug = binary->mini_debug = open_mini_debug_info(binary->file);
	symbol_table_add_elf(symbols, binary->file, &binary->strings);
	if (debug && debug != binary->file)
		symbol_table_add_elf(symbols, debug, &binary->strings);
	symbol_table_add_plt(symbols, binary->file, &binary->strings);
	if (binary->go)
		add_go_symbols(symbols, binary->go);
	symbol_table_finish(symbols);
	return symbols;
}

static struct dwarf_reader *dwarf_of(struct binary *binary)
{
	struct elf_file *debug = binary_debug_file(binary);
	if (!debug || binary->has_read_dwarf)
		return binary->dwarf;
	binary->has_read_dwarf = true;
	const char *shared_name;
	binary->shared_dwarf = locate_shared_dwarf(&binary->request, debug, &shared_name);
	if (shared_name && !binary->shared_dwarf) {
		binary->missing_part = shared_name;
		return NULL;
	}
	locate_list_packages(&binary->request, binary->file, debug, &binary->package_paths);
	binary->dwarf = dwarf_reader_open(debug, binary->shared_dwarf, &binary->package_paths);
	return binary->dwarf;
}

const char *binary_missing_part(const struct binary *binary)
{
	return binary->dwarf ? dwarf_reader_missing_split(binary->dwarf) : binary->missing_part;
}

bool binary_has_bad_dwarf(const struct binary *binary)
{
	if (!binary->has_read_dwarf || binary->missing_part)
		return false;
	return binary->debug->has_lost_section ||
	       (binary->dwarf ? dwarf_reader_has_bad_unit(binary->dwarf)
			      : elf_file_has_section(binary->debug, ".debug_info"));
}

// The symbol names the real function better than DWARF does, which has a bare "operator()" for a
// lambda and internal aliases in libc. But "f.cold" and "f.part.0" are to count as f.
static const char *choose_name(const char *from_dwarf, const char *from_symbol)
{
	struct span suffix = span_of(from_symbol);
	bool is_part = from_dwarf[0] && span_strip_prefix(&suffix, from_dwarf) &&
		       span_starts_with(suffix, ".");
	return is_part ? from_dwarf : from_symbol;
}

static void apply_symbol(struct frame_list *list, size_t i, const struct symbol *symbol)
{
	struct frame_run *run = &list->runs[i];
	if (!run->count) {
		if (symbol)
			frame_list_add_name(list, i, symbol->name);
		return;
	}
	struct source_frame *outermost = &list->frames.items[run->first + run->count - 1];
	if (symbol && !(symbol->size_is_limit && outermost->function[0]))
		outermost->function = choose_name(outermost->function, symbol->name);
}

static void mark_fillers(struct binary *binary, query_vec *queries)
{
	bool has_all_symbols = elf_file_has_section(binary_debug_file(binary), ".symtab");
	vec_for_each (query, queries) {
		const struct symbol *symbol =
			symbol_table_find(binary_symbols(binary), query->address);
		query->is_filler = symbol ? strncmp(symbol->name, "_ZT", 3) == 0 : has_all_symbols;
	}
}

void binary_find_frames(struct binary *binary, const uint64_t *addresses, size_t count,
			enum binary_detail detail, struct frame_list *list)
{
	frame_list_init(list, count);
	CLEANUP(vec_deinit) query_vec queries = {0};
	for (size_t i = 0; i < count; i++) {
		if (binary->go)
			go_table_add_frames(binary->go, addresses[i], list, i);
		if (!list->runs[i].count && elf_file_is_code(binary->file, addresses[i]))
			vec_push(&queries, (struct query){addresses[i], (uint32_t)i});
	}
	if (!queries.len)
		return;
	queries_sort(&queries);
	if (detail == BINARY_LINES && dwarf_of(binary)) {
		mark_fillers(binary, &queries);
		dwarf_reader_add_frames(binary->dwarf, &queries, list);
	}
	const symbol_vec *symbols = binary_symbols(binary);
	vec_for_each (query, &queries)
		apply_symbol(list, query->number, symbol_table_find(symbols, query->address));
}
