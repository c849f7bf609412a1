// object/binary.h: all that is known about the code of one mapping: its file, its debug files, and
// the names in them. Addresses are ELF addresses; see elf_file_bias(). One thread at a time.
#pragma once

#include "object/elf/symbol_table.h"
#include "object/find/locate.h"
#include "object/frames.h"

struct binary;

// Finds the file as locate_binary() does.
// The error says why the file is of no use; the caller adds the path.
struct error *binary_open(const struct binary_request *request, struct binary **binary_out);

// Closing NULL does nothing.
void binary_close(struct binary *binary);

static inline void binary_closep(struct binary **binary)
{
	binary_close(*binary);
}

// The file that was found. It is a debug file, without code, if nothing better was.
struct elf_file *binary_file(const struct binary *binary);

// The file with the DWARF, which may be binary_file() itself; else a debug file with just a symbol
// table; else NULL. It is sought on first use.
struct elf_file *binary_debug_file(struct binary *binary);

// The functions in order of address: from the symbol tables of both files, MiniDebugInfo and Go's
// table. Borrowed.
const symbol_vec *binary_symbols(struct binary *binary);

enum binary_detail {
	BINARY_NAMES, // Leaves DWARF unread, which is much faster.
	BINARY_LINES, // With files, lines and inlined calls.
};

// Fills an empty list. The addresses may come in any order, and repeat. One call with many
// addresses is far cheaper than many calls.
void binary_find_frames(struct binary *binary, const uint64_t *addresses, size_t count,
			enum binary_detail detail, struct frame_list *list);

// After a look-up: the name of a dwz or .dwo file that the DWARF refers to, and for want of which
// inlined calls are missing. Or NULL. Borrowed.
const char *binary_missing_part(const struct binary *binary);

// After a look-up: whether binary_debug_file() has DWARF of which some or all could not be read.
bool binary_has_bad_dwarf(const struct binary *binary);
