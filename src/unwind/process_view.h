// unwind/process_view.h: the code and the memory of a process, by the addresses that it uses.
#pragma once

#include "unwind/arch.h"
#include "unwind/frames.h"

struct process_view {
	struct unwind_space *space;
	const struct unwind_memory *memory;
};

static inline bool view_has_copy(struct process_view view, uint64_t address, size_t size)
{
	uint64_t offset = address - view.memory->start;
	return offset < view.memory->bytes.len && size <= view.memory->bytes.len - offset;
}

static inline bool view_read(struct process_view view, uint64_t address, void *out, size_t size)
{
	const struct unwind_memory *memory = view.memory;
	if (!view_has_copy(view, address, size))
		return memory->read && memory->read(memory->context, address, out, size);
	memcpy(out, memory->bytes.data + (address - memory->start), size);
	return true;
}

static inline bool view_load(struct process_view view, uint64_t address, uint64_t *word_out)
{
	return view_read(view, address, word_out, WORD_SIZE);
}

// Up to `size` bytes of code. They are borrowed from the file; generated code is read into `room`.
// Where that is NULL or the code cannot be read, the result is empty.
struct span view_code(struct process_view view, uint64_t address, size_t size, char *room);

// The function around an address, if its bounds are known.
bool view_function(struct process_view view, uint64_t address, struct code_range *function_out);
