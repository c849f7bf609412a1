#include "runtime/go/g.h"

#include "runtime/go/labels.h"

static uint64_t number_at(const char *bytes, uint32_t offset, size_t size)
{
	uint64_t number = 0;
	memcpy(&number, bytes + offset, size);
	return number;
}

struct g g_decode(const struct go_layout *layout, const char *bytes)
{
	const uint64_t is_being_scanned = 0x1000;
	return (struct g){
		.id = number_at(bytes, layout->g.id, 8),
		.status = number_at(bytes, layout->g.status, 4) & ~is_being_scanned,
		.wait_reason = number_at(bytes, layout->g.wait_reason, 1),
		.runs = number_at(bytes, layout->g.runs, 1),
		.m = number_at(bytes, layout->g.m, 8),
		.stack_low = number_at(bytes, layout->g.stack_low, 8),
		.stack_high = number_at(bytes, layout->g.stack_high, 8),
		.sp = number_at(bytes, layout->g.sp, 8),
		.pc = number_at(bytes, layout->g.pc, 8),
		.go_statement = number_at(bytes, layout->g.go_statement, 8),
		.start = number_at(bytes, layout->g.start, 8),
		.labels = number_at(bytes, layout->g.labels, 8),
	};
}

bool g_read(const struct go_state *go, struct target target, uint64_t address, struct g *g_out)
{
	char bytes[GO_MAX_G_SIZE];
	if (!address || !target_read(target, address, bytes, go->layout.g.size))
		return false;
	*g_out = g_decode(&go->layout, bytes);
	return true;
}

struct registers g_saved_registers(const struct g *g)
{
	struct registers registers = {0};
	// Unless it has yet to start, this is a return address, and the call lies before it.
	registers_set(&registers, REGISTER_PC, g->pc - (g->pc != g->start));
	registers_set(&registers, REGISTER_SP, g->sp);
	return registers;
}

// For `go f(x)` the compiler makes a wrapper, but it is f that the programmer knows.
static struct span name_start(const struct go_state *go, const struct g *g)
{
	struct go_function function, wrapped;
	if (!go_find_function(go, g->start, &function))
		return g->start ? SPAN("[goroutine]") : SPAN("[called from C]");
	return span_of(go_table_find_wrapped(go->table, &function, &wrapped) ? wrapped.name
									     : function.name);
}

void g_describe(struct go_state *go, struct target target, const struct g *g, struct stack *stack)
{
	enum { MAIN_GOROUTINE = 1 };
	stack->goroutine = (struct goroutine){.id = g->id, .start_function = name_start(go, g)};
	struct span creator = go_function_name(go, g->go_statement - 1);
	if (creator.len && g->id != MAIN_GOROUTINE)
		vec_push(&stack->labels, {"created_by", creator});
	if (g->labels)
		go_labels_add(go, target, g->labels, stack);
}
