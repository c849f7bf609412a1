// runtime/go/g.h: the runtime's record of one goroutine.
#pragma once

#include "runtime/go/state.h"

enum g_status { G_RUNNABLE = 1, G_WAITING = 4, G_PREEMPTED = 9, G_LEAKED = 10 };

// All are words, so that two can be compared as memory.
struct g {
	uint64_t id, status, wait_reason;
	uint64_t runs; // How often it has left a thread, modulo 256.
	uint64_t m;    // The thread that it is on, or 0.
	uint64_t stack_low, stack_high;
	uint64_t sp, pc; // Where it left its own stack. While it runs there, sp is 0.
	uint64_t go_statement, start, labels;
};

// From layout->g.size bytes.
struct g g_decode(const struct go_layout *layout, const char *bytes);

bool g_read(const struct go_state *go, struct target target, uint64_t address, struct g *g_out);

static inline bool g_has_on_stack(const struct g *g, uint64_t address)
{
	return address >= g->stack_low && address < g->stack_high;
}

// Where to unwind from, for one that has left its stack.
struct registers g_saved_registers(const struct g *g);

// Gives the stack the goroutine's id, start function and labels.
void g_describe(struct go_state *go, struct target target, const struct g *g, struct stack *stack);
