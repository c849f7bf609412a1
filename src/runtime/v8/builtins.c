#include "runtime/v8/builtins.h"

#include <fnmatch.h>

#include "object/dwarf/cfi.h"

#define PREFIX "Builtins_"

enum { PAGE_BYTES = 4096, HASHED_BYTES = 512 };

// These carry out bytecodes, calls and property accesses. Their time is that of the function.
static const char *const machinery[] = {
	"*Handler",   "*Baseline*",	   "*Trampoline*",   "*IC",	     "*IC_*",
	"*ICInside*", "*WithFeedback",	   "Interpreter*",   "Maglev*",	     "CEntry*",
	"JS*Entry",   "JS*ConstructStub*", "Call",	     "Call[!S]*",    "Construct*",
	"Adaptor*",   "HandleApi*",	   "CompileLazy*",   "RecordWrite*", "EphemeronKeyBarrier*",
	"Allocate*",  "FastNew*",	   "CreateShallow*", "CreateEmpty*", "Create*Literal",
	"ToBoolean",
};

static bool is_machinery(const char *name)
{
	for (size_t i = 0; i < ARRAY_LEN(machinery); i++)
		if (fnmatch(machinery[i], name, 0) == 0)
			return true;
	return false;
}

// Symbols may be stripped, but no other stretch of code is so long without a table's entry.
static void find_block(struct v8_builtins *builtins, struct elf_file *file)
{
	struct cfi_table *cfi = cfi_table_open(file, file);
	struct elf_section text = elf_file_section(file, ".text");
	uint64_t start, limit, end = text.address + text.bytes.len;
	for (uint64_t at = text.address; cfi && at < end; at += PAGE_BYTES) {
		if (cfi_table_find_function(cfi, at, &start, &limit) && limit <= end &&
		    limit - start > builtins->limit - builtins->start) {
			builtins->start = start;
			builtins->limit = limit;
		}
	}
	cfi_table_close(cfi);
}

void v8_builtins_init(struct v8_builtins *builtins, struct elf_file *file)
{
	*builtins = (struct v8_builtins){0};
	find_block(builtins, file);
	for (uint64_t page = builtins->start / PAGE_BYTES + 1; page * PAGE_BYTES < builtins->limit;
	     page++) {
		struct span head =
			span_head(elf_file_bytes_at(file, page * PAGE_BYTES), HASHED_BYTES);
		if (head.len && page < NO_INDEX)
			number_map_intern(&builtins->page_by_hash, hash_bytes(head.data, head.len),
					  (uint32_t)page);
	}

	CLEANUP(vec_deinit) symbol_vec all = {0};
	symbol_table_add_named(&all, file, PREFIX);
	vec_for_each (symbol, &all)
		if (!is_machinery(symbol->name + strlen(PREFIX)))
			vec_push(&builtins->shown, *symbol);
	symbol_table_finish(&builtins->shown);
}

void v8_builtins_deinit(struct v8_builtins *builtins)
{
	vec_deinit(&builtins->shown);
	number_map_deinit(&builtins->page_by_hash);
}

// The block and its copies start at the start of a page.
uint64_t v8_builtins_find_original(const struct v8_builtins *builtins, struct heap *heap,
				   uint64_t address)
{
	char head[HASHED_BYTES];
	if (!heap_read(heap, address - address % PAGE_BYTES, head, sizeof(head)))
		return 0;
	uint32_t page = number_map_get(&builtins->page_by_hash, hash_bytes(head, sizeof(head)));
	return page == NO_INDEX ? 0 : (uint64_t)page * PAGE_BYTES + address % PAGE_BYTES;
}
