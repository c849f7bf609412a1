#include "unwind/module.h"

#include "base/hash.h"
#include "object/elf/symbol_table.h"
#include "object/go/table.h"
#include "unwind/arch.h"

// A program's entry point may have no table. It makes its calls within this many bytes.
enum { ENTRY_CODE_SIZE = 80 };

struct unwind_module {
	struct elf_file *file;
	struct elf_file *debug; // The one with .debug_frame, if that is another; else `file`.
	struct cfi_table *cfi;
	struct go_table *go;

	struct number_map rule_by_address;
	VEC(const struct frame_rule *) rules;
	struct arena arena;

	bool has_read_symbols; // They stand in where tables give no bounds.
	symbol_vec symbols;
};

struct unwind_module *unwind_module_create(struct elf_file *file, struct elf_file *debug)
{
	struct unwind_module *module = NEW(struct unwind_module);
	module->file = module->debug = file;
	if (debug && elf_file_has_section(debug, ".debug_frame"))
		module->debug = debug;
	else
		elf_file_close(debug);
	if (arch_runs(file)) {
		module->cfi = cfi_table_open(file, module->debug);
		module->go = go_table_open(file);
	}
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
	go_table_close(module->go);
	cfi_table_close(module->cfi);
	if (module->debug != module->file)
		elf_file_close(module->debug);
	elf_file_close(module->file);
	free(module);
}

const struct elf_file *unwind_module_file(const struct unwind_module *module)
{
	return module->file;
}

static bool is_runtime_function(const struct go_function *function, const char *const *names)
{
	struct span name = span_of(function->name);
	if (!span_strip_prefix(&name, "runtime."))
		return false;
	while (*names && !span_is(name, *names))
		names++;
	return *names != NULL;
}

static bool find_go_rule(const struct unwind_module *module, uint64_t address,
			 struct frame_rule *rule)
{
	// The goroutine that called mcall or morestack may be running elsewhere by now.
	static const char *const roots[] = {"mcall",  "morestack", "goexit",
					    "mstart", "rt0_go",	   NULL};
	static const char *const injected[] = {"asyncPreempt", "sigpanic", "sigpanic0", NULL};
	static const char *const calling_c[] = {"asmcgocall", NULL};
	const struct go_table *go = module->go;
	struct go_function function;
	int32_t frame_size;
	if (!go || !go_table_find(go, address, &function) ||
	    !go_table_sp_delta(go, &function, address, &frame_size))
		return false;

	// The address of a caller lies just before the code that it returns to.
	if (is_runtime_function(&function, calling_c) &&
	    arch_find_cgo_slots(elf_file_bytes_at(module->file, address + 1), &rule->cgo)) {
		rule->row = arch_go_row(frame_size);
		rule->kind = FRAME_CGO_CALL;
		return true;
	}
	bool switches = function.flags & GO_FUNCTION_WRITES_SP;
	if (switches)
		*rule = (struct frame_rule){arch_frame_pointer_rule.row, FRAME_STACK_SWITCH};
	else
		*rule = (struct frame_rule){arch_go_row(frame_size), FRAME_TABLE};
	if (is_runtime_function(&function, injected))
		rule->kind = FRAME_INJECTED;
	rule->row.is_outermost = (function.flags & GO_FUNCTION_TOP_FRAME) ||
				 (switches && frame_size == 0) ||
				 is_runtime_function(&function, roots);
	return true;
}

static const struct frame_rule *find_rule(struct unwind_module *module, uint64_t address)
{
	struct frame_rule rule = {.kind = FRAME_TABLE};
	if (!find_go_rule(module, address, &rule) &&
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
	if (unwind_module_rule(module, address)->kind == FRAME_NO_TABLE)
		return module && find_symbol(module, address, function_out);
	struct go_function function;
	if (module->go && go_table_find(module->go, address, &function)) {
		*function_out = (struct code_range){function.entry, function.end};
		return true;
	}
	// The index leaves out the functions that only .debug_frame has.
	if (elf_file_has_section(module->debug, ".debug_frame") &&
	    find_symbol(module, address, function_out))
		return true;
	return cfi_table_find_function(module->cfi, address, &function_out->start,
				       &function_out->limit) ||
	       find_symbol(module, address, function_out);
}
