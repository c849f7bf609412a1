#include "unwind/walker.h"

enum { WINDOW_SIZE = 32, MAX_FRAMELESS_SIZE = 512, MAX_PROLOGUE_DISTANCE = 4096 };

static bool stop_for(struct walker *walker, enum unwind_stop stop)
{
	walker->stop = stop;
	return false;
}

// Whether the top of the stack is the return address of a call to just before here, with no frame
// pointer set up since.
static bool is_frameless(const struct walker *walker)
{
	uint64_t top, entry;
	if (!view_load(walker->view, walker->registers.values[REGISTER_SP], &top) ||
	    !link_call_target(walker->view, top, &entry) ||
	    walker->address - entry > MAX_FRAMELESS_SIZE)
		return false;
	char room[MAX_FRAMELESS_SIZE];
	size_t size = walker->address - entry;
	struct span code = view_code(walker->view, entry, size, room);
	return code.len == size && !arch_sets_frame_pointer(code);
}

// The frame pointer is that of the caller until a function has set up its own.
static const struct frame_rule *rule_without_table(const struct walker *walker)
{
	uint64_t pc = walker->registers.values[REGISTER_PC];
	char before[WINDOW_SIZE], after[WINDOW_SIZE];
	struct code_window code = {.after = view_code(walker->view, pc, WINDOW_SIZE, after)};
	if (walker->was_interrupted)
		code.before = view_code(walker->view, pc - WINDOW_SIZE, WINDOW_SIZE, before);
	const struct frame_rule *rule =
		arch_rule_from_code(code, walker->was_interrupted, &walker->registers);
	if (rule)
		return rule;
	return walker->was_interrupted && is_frameless(walker) ? &arch_frameless_rule
							       : &arch_frame_pointer_rule;
}

static bool enter_frame(struct walker *walker)
{
	uint64_t pc = walker->registers.values[REGISTER_PC];
	// A call may be the last instruction of its function, and what follows belong to another.
	walker->address = pc - !walker->was_interrupted;
	const struct unwind_region *region = unwind_space_find(walker->view.space, walker->address);
	if (!region)
		return stop_for(walker, UNWIND_OUTSIDE_CODE);
	walker->tag = region->tag;
	walker->rule = unwind_module_rule(region->module, walker->address - region->bias);
	if (walker->rule->kind == RULE_NO_TABLE && (region->module || walker->was_interrupted))
		walker->rule = rule_without_table(walker);
	if (walker->rule->row.is_signal_frame)
		walker->address = pc;
	return true;
}

bool walker_start(struct walker *walker, struct process_view view,
		  const struct registers *registers)
{
	*walker = (struct walker){
		.view = view, .registers = *registers, .tag = NO_INDEX, .was_interrupted = true};
	if (!enter_frame(walker))
		return false;
	return registers_has(registers, REGISTER_SP) || stop_for(walker, UNWIND_LOST_REGISTER);
}

bool walker_move(struct walker *walker, const struct registers *caller)
{
	walker->registers = *caller;
	walker->was_interrupted = false;
	return enter_frame(walker);
}

// One step in the making. What fails leaves its reason in the walker.
struct step {
	struct walker *walker;
	uint64_t cfa;
};

static bool get_register(void *context, uint64_t number, uint64_t *value_out)
{
	struct step *step = context;
	if (number != CFI_CFA && !registers_has(&step->walker->registers, number))
		return stop_for(step->walker, UNWIND_LOST_REGISTER);
	*value_out = number == CFI_CFA ? step->cfa : step->walker->registers.values[number];
	return true;
}

bool walker_load(struct walker *walker, uint64_t address, uint64_t *value_out)
{
	walker->has_left_copy |= !view_has_copy(walker->view, address, WORD_SIZE);
	return view_load(walker->view, address, value_out) || stop_for(walker, UNWIND_NO_MEMORY);
}

static bool load(void *context, uint64_t address, uint64_t *value_out)
{
	return walker_load(((struct step *)context)->walker, address, value_out);
}

static bool compute(struct step *step, const struct cfi_rule *rule, uint64_t *result_out)
{
	if (UNLIKELY(rule->expression)) {
		step->walker->stop = UNWIND_INCONSISTENT;
		return cfi_evaluate(rule, &(struct cfi_machine){get_register, load, step},
				    result_out);
	}
	if (!get_register(step, rule->base, result_out))
		return false;
	*result_out += (uint64_t)rule->offset;
	return true;
}

// Tables go on naming the slot of a register after an epilogue has popped it.
static bool was_popped(const struct walker *walker, uint64_t slot)
{
	enum { MAX_POPPED = REGISTER_COUNT * WORD_SIZE };
	return walker->was_interrupted &&
	       walker->registers.values[REGISTER_SP] - slot - 1 < MAX_POPPED;
}

static bool restore(struct step *step, const struct cfi_rule *rule, uint64_t *value_out)
{
	if (!compute(step, rule, value_out))
		return false;
	if (!rule->is_address)
		return true;
	if (rule->target != REGISTER_PC && was_popped(step->walker, *value_out))
		return get_register(step, rule->target, value_out);
	return load(step, *value_out, value_out);
}

static bool find_caller(struct walker *walker, struct registers *caller)
{
	const struct cfi_row *row = &walker->rule->row;
	struct step step = {.walker = walker};
	if (UNLIKELY(walker->rule->way_back) && !walker->rule->way_back(walker))
		return false;
	if (!compute(&step, &row->cfa, &step.cfa))
		return false;
	if (walker->rule->kind == RULE_NO_TABLE &&
	    (step.cfa <= walker->registers.values[REGISTER_SP] || step.cfa % WORD_SIZE))
		return stop_for(walker, UNWIND_NO_TABLE);

	*caller = walker->registers;
	// Without a table, nothing says where a function has put the others.
	caller->known &= walker->rule == &arch_frame_pointer_rule ? 0 : arch_preserved_registers;
	registers_set(caller, REGISTER_SP, step.cfa);
	for (size_t i = 0; i < row->rule_count; i++) {
		const struct cfi_rule *rule = &row->rules[i];
		uint64_t value;
		if (restore(&step, rule, &value))
			registers_set(caller, rule->target, value);
		else if (rule->target == row->return_register || rule->target == REGISTER_SP)
			return false;
		else
			caller->known &= ~(UINT64_C(1) << rule->target);
	}
	if (!registers_has(caller, row->return_register))
		return stop_for(walker, UNWIND_INCONSISTENT);
	registers_set(caller, REGISTER_PC, caller->values[row->return_register]);
	return true;
}

// A function without a frame pointer leaves that of some outer function in place, and following it
// skips the frames between. Within a runtime's own code that is the custom; on the way out it is a
// fault.
static bool has_skipped_frames(const struct walker *caller, uint64_t callee)
{
	if (caller->rule->kind == RULE_NO_TABLE ||
	    !unwind_space_find(caller->view.space, callee)->module)
		return false;
	struct code_range function;
	if (!view_function(caller->view, callee, &function) &&
	    !link_call_target(caller->view, caller->registers.values[REGISTER_PC], &function.start))
		return false;
	size_t size = MIN(callee - function.start, MAX_PROLOGUE_DISTANCE);
	return function.start > callee ||
	       !arch_sets_frame_pointer(view_code(caller->view, function.start, size, NULL));
}

bool walker_step(struct walker *walker)
{
	const struct frame_rule *rule = walker->rule;
	if (rule->row.is_outermost)
		return stop_for(walker, UNWIND_COMPLETE);
	walker->stop = UNWIND_INCONSISTENT; // Unless a better reason turns up.
	struct registers caller;
	if (find_caller(walker, &caller)) {
		if (caller.values[REGISTER_SP] == walker->registers.values[REGISTER_SP] &&
		    !walker->was_interrupted)
			return stop_for(walker, UNWIND_INCONSISTENT);
		uint64_t callee = walker->address;
		walker->registers = caller;
		walker->was_interrupted = rule->row.is_signal_frame || rule->kind == RULE_INJECTED;
		if (enter_frame(walker) &&
		    !(rule == &arch_frame_pointer_rule && has_skipped_frames(walker, callee)))
			return true;
	}
	if (rule->kind == RULE_NO_TABLE && walker->stop != UNWIND_LOST_REGISTER)
		walker->stop = UNWIND_NO_TABLE;
	return false;
}

bool walker_step_checked(struct walker *walker, enum link *link_out)
{
	uint64_t callee = walker->address;
	if (!walker_step(walker))
		return false;
	*link_out = LINK_POSSIBLE;
	if (walker->was_interrupted || walker->rule->row.is_signal_frame)
		return true;
	*link_out = link_check(walker->view, walker->registers.values[REGISTER_PC], callee);
	// The first return address on a runtime's stack is put there by hand.
	if (*link_out == LINK_NO_CALL && walker->rule->row.is_outermost)
		*link_out = LINK_POSSIBLE;
	return true;
}
