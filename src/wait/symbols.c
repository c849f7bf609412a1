#include "wait/symbols.h"

#include <inttypes.h>

#include "object/demangle/demangle.h"
#include "object/find/locate.h"

void wait_symbols_deinit(struct wait_symbols *symbols)
{
	vec_for_each (file, &symbols->files) {
		vec_deinit(&file->other_waits);
		vec_deinit(&file->variables);
		elf_file_close(file->debug);
	}
	vec_deinit(&symbols->files);
	number_map_deinit(&symbols->by_file);
}

static struct file_symbols *symbols_of(struct wait_symbols *symbols, const struct elf_file *file)
{
	uint32_t index =
		number_map_intern(&symbols->by_file, (uintptr_t)file, (uint32_t)symbols->files.len);
	if (index == symbols->files.len)
		vec_push(&symbols->files, (struct file_symbols){0});
	return &symbols->files.items[index];
}

bool wait_symbols_is_in_libc(struct wait_symbols *symbols, const struct code_map *code,
			     const struct stack *stack)
{
	const struct unwind_frame *leaf = stack->frames.items;
	const struct unwind_region *region =
		stack->frames.len && leaf->kind == FRAME_NATIVE
			? unwind_space_find(&code->space, leaf->address)
			: NULL;
	if (!region || !region->module)
		return false;
	const struct elf_file *file = unwind_module_file(region->module);
	struct file_symbols *known = symbols_of(symbols, file);
	if (!known->has_read_functions) {
		known->has_read_functions = true;
		known->has_pthreads = symbol_table_look_up(file, "pthread_mutex_lock");
		if (known->has_pthreads) {
			symbol_table_add_named(&known->other_waits, file,
					       "__lll_lock_wait_private");
			symbol_table_add_named(&known->other_waits, file, "syscall");
			symbol_table_finish(&known->other_waits);
		}
	}
	return known->has_pthreads &&
	       !symbol_table_find(&known->other_waits, leaf->address - region->bias);
}

static bool has_variables_at(const struct elf_file *file, uint64_t address)
{
	vec_for_each (segment, &file->segments)
		if (segment->p_flags & PF_W && address - segment->p_vaddr < segment->p_memsz)
			return true;
	return false;
}

// Only these are kept, since most symbols of a large program are functions.
static void read_variables(struct file_symbols *known, struct elf_file *file,
			   const char *local_path)
{
	known->has_read_variables = true;
	if (!elf_file_has_section(file, ".symtab"))
		known->debug = locate_debug_file(
			&(struct binary_request){.path = file->path, .local_path = local_path},
			file);
	CLEANUP(vec_deinit) symbol_vec all = {0};
	symbol_table_add_named(&all, file, "");
	if (known->debug)
		symbol_table_add_named(&all, known->debug, "");
	vec_for_each (symbol, &all)
		if (symbol->size && has_variables_at(file, symbol->address))
			vec_push(&known->variables, *symbol);
	symbol_table_finish(&known->variables);
}

bool wait_symbols_add_variable(struct wait_symbols *symbols, const struct code_map *code,
			       uint64_t address, struct buffer *out)
{
	vec_for_each (region, &code->space.regions) {
		struct elf_file *file = region->module ? unwind_module_file(region->module) : NULL;
		uint64_t place = address - region->bias;
		if (!file || !has_variables_at(file, place))
			continue;
		struct file_symbols *known = symbols_of(symbols, file);
		if (!known->has_read_variables)
			read_variables(known, file,
				       code->regions.items[region->tag].file->rooted_path);
		const struct symbol *symbol = symbol_table_find(&known->variables, place);
		if (!symbol)
			return false;
		CLEANUP(buffer_deinit) struct buffer readable = {0};
		struct span name = span_of(symbol->name);
		buffer_add(out, demangle(&readable, name, DEMANGLE_SIMPLE) ? buffer_span(&readable)
									   : name);
		// Where there is room for only one lock, the place of its futex says nothing.
		enum { LARGEST_LOCK = 56 };
		if (place != symbol->address && symbol->size > LARGEST_LOCK)
			buffer_printf(out, "+0x%" PRIx64, place - symbol->address);
		return true;
	}
	return false;
}
