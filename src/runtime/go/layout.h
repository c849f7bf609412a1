// runtime/go/layout.h: where a Go program keeps its goroutines. Nothing here needs symbols: the
// variables are found through the code that uses them, and the fields in the program's types.
#pragma once

#include "object/go/table.h"

enum { GO_MAX_G_SIZE = 1024, GO_MAX_WAIT_REASONS = 64 };

// Go calls a goroutine g, and a thread m.
struct go_layout {
	unsigned minor_version;
	uint64_t allgs, allm; // ELF addresses: a slice of all g, and the head of a list of all m.
	struct {
		uint32_t size, stack_low, stack_high, m, sp, pc, status, id, wait_reason, runs;
		uint32_t go_statement, start, labels;
	} g;
	struct {
		uint32_t tid, goroutine, next;
	} m;
	struct span wait_reasons[GO_MAX_WAIT_REASONS]; // Borrowed from the file.
};

// The error is the warning for a version or a layout that is not known.
struct error *go_layout_read(struct elf_file *file, const struct go_table *table,
			     struct go_layout *layout);
