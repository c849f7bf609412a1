// The part of cfi.h that computes expressions: those of PLT stubs, signal frames, realigned stacks
// and hand-written assembly. None of them branches.
#include <dwarf.h>
#include <elfutils/libdw.h>

#include "object/dwarf/cfi.h"

struct operands {
	uint64_t items[32];
	size_t len;
};

static bool push(struct operands *stack, uint64_t value)
{
	if (stack->len == ARRAY_LEN(stack->items))
		return false;
	stack->items[stack->len++] = value;
	return true;
}

static bool pop(struct operands *stack, uint64_t *value_out)
{
	if (stack->len == 0)
		return false;
	*value_out = stack->items[--stack->len];
	return true;
}

static bool push_copy(struct operands *stack, uint64_t depth)
{
	return depth < stack->len && push(stack, stack->items[stack->len - 1 - depth]);
}

static bool push_sum(struct operands *stack, const struct cfi_machine *machine, uint64_t base,
		     uint64_t offset)
{
	uint64_t value;
	return machine->get_register(machine->context, base, &value) && push(stack, value + offset);
}

static bool apply_binary(struct operands *stack, uint8_t atom)
{
	uint64_t a, b;
	if (!pop(stack, &b) || !pop(stack, &a))
		return false;
	switch (atom) {
	case DW_OP_swap:
		return push(stack, b) && push(stack, a);
	case DW_OP_plus:
		return push(stack, a + b);
	case DW_OP_minus:
		return push(stack, a - b);
	case DW_OP_mul:
		return push(stack, a * b);
	case DW_OP_and:
		return push(stack, a & b);
	case DW_OP_or:
		return push(stack, a | b);
	case DW_OP_xor:
		return push(stack, a ^ b);
	case DW_OP_shl:
		return push(stack, b < 64 ? a << b : 0);
	case DW_OP_shr:
		return push(stack, b < 64 ? a >> b : 0);
	case DW_OP_eq:
		return push(stack, a == b);
	case DW_OP_ne:
		return push(stack, a != b);
	case DW_OP_ge:
		return push(stack, (int64_t)a >= (int64_t)b);
	case DW_OP_gt:
		return push(stack, (int64_t)a > (int64_t)b);
	case DW_OP_le:
		return push(stack, (int64_t)a <= (int64_t)b);
	case DW_OP_lt:
		return push(stack, (int64_t)a < (int64_t)b);
	default:
		return false;
	}
}

static bool apply(struct operands *stack, const Dwarf_Op *op, const struct cfi_machine *machine)
{
	uint64_t top;
	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return push(stack, op->atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return push(stack, op->number);
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_sum(stack, machine, op->atom - DW_OP_breg0, op->number);
	case DW_OP_bregx:
		return push_sum(stack, machine, op->number, op->number2);
	case DW_OP_call_frame_cfa:
		return push_sum(stack, machine, CFI_CFA, 0);
	case DW_OP_dup:
		return push_copy(stack, 0);
	case DW_OP_over:
		return push_copy(stack, 1);
	case DW_OP_pick:
		return push_copy(stack, op->number);
	case DW_OP_drop:
		return pop(stack, &top);
	case DW_OP_deref:
		return pop(stack, &top) && machine->load(machine->context, top, &top) &&
		       push(stack, top);
	case DW_OP_plus_uconst:
		return pop(stack, &top) && push(stack, top + op->number);
	case DW_OP_nop:
		return true;
	default:
		return apply_binary(stack, op->atom);
	}
}

bool cfi_evaluate(const struct cfi_rule *rule, const struct cfi_machine *machine,
		  uint64_t *result_out)
{
	const Dwarf_Op *ops = rule->expression;
	struct operands stack = {0};
	for (size_t i = 0; i < rule->expression_len; i++)
		if (!apply(&stack, &ops[i], machine))
			return false;
	return pop(&stack, result_out);
}
