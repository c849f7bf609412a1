#include "unwind/module.h"

#include "base/hash.h"
#include "object/elf/symbol_table.h"
#include "unwind/arch.h"

// A program's entry point may have no table. It makes its calls within this many bytes.
enum { ENTRY_CODE_SIZE = 80 };

struct unwind_module {
	struct elf_file *file;
	struct elf_file *debug; // The one with .debug_frame, if that is another; else `file`.
	struct cfi_table *cfi;
	struct unwind_runtimes runtimes;

	struct number_map rule_by_address;
	VEC(const struct frame_rule *) rules;
	struct arena arena;

	bool has_read_symbols; // They stand in where tables give no bounds.
	symbol_vec symbols;
};

struct unwind_module *unwind_module_create(struct elf_file *file, struct elf_file *debug,
					   struct unwind_runtimes runtimes)
{
	struct unwind_module *module = NEW(struct unwind_module);
	module->runtimes = runtimes;
	module->file = module->debug = file;
	if (debug && elf_file_has_section(debug, ".debug_frame"))
		module->debug = debug;
	else
		elf_file_close(debug);
	if (arch_runs(file))
		module->cfi = cfi_table_open(file, module->debug);
	return module;
}

void unwind_module_destroy(struct unwind_module *module)
{
	if (!module)
		return;
	vec_deinit(&module->symbols);
	arena_deinit(&module->arena);
	vec_deinit(&module->rules);
	number_map_deinit(&module->rule_by_address);
	if (module->runtimes.tables.data)
		module->runtimes.tables.close(module->runtimes.tables.data);
	cfi_table_close(module->cfi);
	if (module->debug != module->file)
		elf_file_close(module->debug);
	elf_file_close(module->file);
	free(module);
}

struct elf_file *unwind_module_file(const struct unwind_module *module)
{
	return module->file;
}

const struct unwind_runtimes *unwind_module_runtimes(const struct unwind_module *module)
{
	return &module->runtimes;
}

static const struct frame_rule *find_rule(struct unwind_module *module, uint64_t address)
{
	struct frame_rule rule = {.kind = RULE_TABLE};
	const struct unwind_tables *own = &module->runtimes.tables;
	if (!(own->data && own->find_rule(own->data, module->file, address, &rule)) &&
	    !cfi_table_find_row(module->cfi, address, REGISTER_COUNT, &module->arena, &rule.row)) {
		uint64_t entry = module->file->header.e_entry;
		if (!entry || address - entry >= ENTRY_CODE_SIZE)
			return &arch_frame_pointer_rule;
		rule.row = (struct cfi_row){.is_outermost = true};
	}
	return memcpy(arena_alloc(&module->arena, sizeof(rule)), &rule, sizeof(rule));
}

const struct frame_rule *unwind_module_rule(struct unwind_module *module, uint64_t address)
{
	if (!module || !module->cfi)
		return &arch_frame_pointer_rule;
	uint32_t index =
		number_map_intern(&module->rule_by_address, address, (uint32_t)module->rules.len);
	if (index == module->rules.len)
		vec_push(&module->rules, find_rule(module, address));
	return module->rules.items[index];
}

static bool find_symbol(struct unwind_module *module, uint64_t address, struct code_range *range)
{
	if (!module->has_read_symbols) {
		symbol_table_add_elf(&module->symbols, module->file, &module->arena);
		if (module->debug != module->file)
			symbol_table_add_elf(&module->symbols, module->debug, &module->arena);
		symbol_table_finish(&module->symbols);
		module->has_read_symbols = true;
	}
	const struct symbol *symbol = symbol_table_find(&module->symbols, address);
	if (symbol)
		*range = (struct code_range){symbol->address, symbol->address + symbol->size};
	return symbol != NULL;
}

bool unwind_module_function(struct unwind_module *module, uint64_t address,
			    struct code_range *function_out)
{
	if (unwind_module_rule(module, address)->kind == RULE_NO_TABLE)
		return module && find_symbol(module, address, function_out);
	const struct unwind_tables *own = &module->runtimes.tables;
	if (own->data && own->find_function(own->data, address, function_out))
		return true;
	// The index leaves out the functions that only .debug_frame has.
	if (elf_file_has_section(module->debug, ".debug_frame") &&
	    find_symbol(module, address, function_out))
		return true;
	return cfi_table_find_function(module->cfi, address, &function_out->start,
				       &function_out->limit) ||
	       find_symbol(module, address, function_out);
}
