#include "runtime/go/frame_rules.h"

#include "object/go/table.h"
#include "runtime/go/cgo.h"
#include "unwind/arch.h"

static bool is_runtime_function(const struct go_function *function, const char *const *names)
{
	struct span name = span_of(function->name);
	if (!span_strip_prefix(&name, "runtime."))
		return false;
	while (*names && !span_is(name, *names))
		names++;
	return *names != NULL;
}

static bool find_rule(void *table, const struct elf_file *file, uint64_t address,
		      struct frame_rule *rule)
{
	// The goroutine that called mcall or morestack may be running elsewhere by now.
	static const char *const roots[] = {"mcall",  "morestack", "goexit",
					    "mstart", "rt0_go",	   NULL};
	static const char *const injected[] = {"asyncPreempt", "sigpanic", "sigpanic0", NULL};
	static const char *const calling_c[] = {"asmcgocall", NULL};
	struct go_function function;
	int32_t frame_size;
	if (!go_table_find(table, address, &function) ||
	    !go_table_sp_delta(table, &function, address, &frame_size))
		return false;

	// The address of a caller lies just before the code that it returns to.
	struct cgo_slots slots;
	if (is_runtime_function(&function, calling_c) &&
	    cgo_find_slots(elf_file_bytes_at(file, address + 1), &slots)) {
		*rule = (struct frame_rule){arch_sized_row(frame_size), RULE_TABLE, cgo_find_stack};
		return true;
	}
	bool switches = function.flags & GO_FUNCTION_WRITES_SP;
	if (switches)
		*rule = (struct frame_rule){arch_frame_pointer_rule.row, RULE_STACK_SWITCH};
	else
		*rule = (struct frame_rule){arch_sized_row(frame_size), RULE_TABLE};
	if (is_runtime_function(&function, injected))
		rule->kind = RULE_INJECTED;
	rule->row.is_outermost = (function.flags & GO_FUNCTION_TOP_FRAME) ||
				 (switches && frame_size == 0) ||
				 is_runtime_function(&function, roots);
	return true;
}

static bool find_function(void *table, uint64_t address, struct code_range *function_out)
{
	struct go_function function;
	if (!go_table_find(table, address, &function))
		return false;
	*function_out = (struct code_range){function.entry, function.end};
	return true;
}

static void close_table(void *table)
{
	go_table_close(table);
}

struct unwind_tables go_frame_rules_open(struct elf_file *file)
{
	return (struct unwind_tables){go_table_open(file), find_rule, find_function, close_table};
}
