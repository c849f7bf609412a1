#include "runtime/go/locks.h"

#include <inttypes.h>

// From a lock's start to the semaphore in it.
static uint64_t semaphore_offset(const struct go_state *go, const struct stack *stack,
				 size_t semacquire)
{
	enum { IN_MUTEX = 4, FOR_WRITERS = 8, FOR_READERS = 12, CALLER = 2 };
	if (span_is(stack->goroutine.wait_reason, "sync.RWMutex.Lock"))
		return FOR_WRITERS;
	if (span_is(stack->goroutine.wait_reason, "sync.RWMutex.RLock"))
		return FOR_READERS;
	if (semacquire + CALLER >= stack->frames.len)
		return 0;
	struct span caller = go_function_name(go, stack->frames.items[semacquire + CALLER].address);
	return span_ends_with(caller, "sync.(*Mutex).lockSlow") ? IN_MUTEX : 0;
}

// These functions take it as their first argument, and save that at the bottom of their caller's
// frame before they park.
static uint64_t find_address(const struct go_state *go, const struct snapshot *snapshot,
			     const struct stack *stack)
{
	enum { MAX_DEPTH = 3 };
	struct process_view view = {.memory = &snapshot->memory};
	const struct unwind_frame *frames = stack->frames.items;
	for (size_t i = 1; i < MAX_DEPTH && i + 1 < stack->frames.len; i++) {
		struct span name = go_function_name(go, frames[i].address);
		bool is_semaphore = span_is(name, "runtime.semacquire1");
		uint64_t address;
		if ((is_semaphore || span_is(name, "runtime.chanrecv") ||
		     span_is(name, "runtime.chansend")) &&
		    view_load(view, frames[i + 1].sp, &address))
			return address - (is_semaphore ? semaphore_offset(go, stack, i) : 0);
	}
	return 0;
}

static const struct symbol *find_symbol(struct go_state *go, uint64_t address)
{
	if (!go->has_read_symbols) {
		symbol_table_add_named(&go->symbols, go->file, "");
		symbol_table_finish(&go->symbols);
		go->has_read_symbols = true;
	}
	const struct symbol *symbol = symbol_table_find(&go->symbols, address);
	return symbol && !symbol->size_is_limit ? symbol : NULL;
}

static bool is_in_file(const struct elf_file *file, uint64_t address)
{
	vec_for_each (segment, &file->segments)
		if (address - segment->p_vaddr < segment->p_memsz)
			return true;
	return false;
}

void go_locks_find(struct go_state *go, const struct snapshot *snapshot, struct stack *stack)
{
	// A goroutine that waits on a nil channel has not saved it.
	if (span_ends_with(stack->goroutine.wait_reason, "(nil chan)"))
		return;
	uint64_t lock = find_address(go, snapshot, stack), in_file = lock - go->bias;
	if (!lock)
		return;
	const struct symbol *symbol =
		is_in_file(go->file, in_file) ? find_symbol(go, in_file) : NULL;
	go->lock_name.len = 0;
	if (!symbol)
		buffer_printf(&go->lock_name, "%#" PRIx64, lock);
	else if (symbol->address == in_file)
		buffer_add_string(&go->lock_name, symbol->name);
	else
		buffer_printf(&go->lock_name, "%s+%#" PRIx64, symbol->name,
			      in_file - symbol->address);
	stack->goroutine.lock = lock;
	stack->goroutine.lock_name = buffer_span(&go->lock_name);
}
