// runtime/go/state.h: what is kept for one Go process.
#pragma once

#include "object/elf/symbol_table.h"
#include "runtime/go/layout.h"
#include "runtime/heap.h"
#include "runtime/runtime.h"

// Go's allocator puts many g side by side in a page of this size, so a page is read at once.
enum { GO_PAGE_SIZE = 8192, GO_PAGES = 16 };

struct go_thread {
	pid_t inner_tid;
	uint64_t m; // Where it was last found, or 0.
};

struct go_state {
	const struct elf_file *file;
	uint64_t bias;
	struct go_table *table;
	struct go_layout layout;
	struct heap heap;
	struct buffer label_texts, lock_name;
	symbol_vec symbols; // Read when a lock first needs them.
	bool has_read_symbols;

	// For goroutines.c.
	struct target target;
	uint64_t round;
	uint64_t slots_address;
	u64_vec slots; // A copy of allgs.
	uint64_t page_addresses[GO_PAGES];
	char pages[GO_PAGES][GO_PAGE_SIZE];

	// For threads.c.
	VEC(struct go_thread) threads;
	struct number_map thread_by_tid;
	unwind_frame_vec joined;
};

// The Go function at an address of the process.
static inline bool go_find_function(const struct go_state *go, uint64_t address,
				    struct go_function *function_out)
{
	return go_table_find(go->table, address - go->bias, function_out);
}

// "" outside Go's code.
static inline struct span go_function_name(const struct go_state *go, uint64_t address)
{
	struct go_function function;
	return go_find_function(go, address, &function) ? span_of(function.name) : SPAN("");
}
