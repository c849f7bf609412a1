#include "unwind/scan.h"

enum { MAX_FRAME_SIZE = 1 << 20, MAX_STEPS = 4 * UNWIND_MAX_DEPTH };

struct candidate {
	uint64_t slot; // Where the return address is; 0 for no candidate.
	bool is_proven;
	unsigned doubts;
};

struct scan {
	const struct walker *origin;
	struct unwind_stepper stepper;
	size_t steps_left;
	struct candidate best;
	bool needs_proof;
};

// A frame that realigns the stack has an expression, and a usual frame record as well.
static void assume_slot(struct walker *walker, uint64_t slot)
{
	const struct cfi_rule *cfa = &walker->rule->row.cfa;
	if (cfa->expression || cfa->base >= REGISTER_COUNT)
		cfa = &arch_frame_pointer_rule.row.cfa;
	registers_set(&walker->registers, cfa->base, slot + WORD_SIZE - (uint64_t)cfa->offset);
}

enum chain { CHAIN_REFUTED, CHAIN_UNFINISHED, CHAIN_WHOLE };

// A runtime checks its own frames, whose links often pass through jumps that we cannot follow.
static enum unwind_step step_in_runtime(const struct scan *scan, struct walker *walker)
{
	if (!scan->stepper.step)
		return UNWIND_STEP_NATIVE;
	CLEANUP(vec_deinit) unwind_frame_vec frames = {0};
	return scan->stepper.step(scan->stepper.context, walker, &frames);
}

static enum chain follow_chain(struct scan *scan, struct candidate *candidate)
{
	struct walker walker = *scan->origin;
	assume_slot(&walker, candidate->slot);
	for (size_t depth = 0; depth < UNWIND_MAX_DEPTH && scan->steps_left; depth++) {
		scan->steps_left--;
		enum unwind_step step = depth ? step_in_runtime(scan, &walker) : UNWIND_STEP_NATIVE;
		if (step == UNWIND_STEP_MOVED)
			continue;
		if (step == UNWIND_STEP_ENDED)
			return walker.stop == UNWIND_COMPLETE ? CHAIN_WHOLE : CHAIN_UNFINISHED;
		enum link link;
		if (!walker_step_checked(&walker, &link)) {
			if (walker.stop == UNWIND_COMPLETE)
				return CHAIN_WHOLE;
			return walker.stop == UNWIND_NO_TABLE ? CHAIN_UNFINISHED : CHAIN_REFUTED;
		}
		if (link == LINK_IMPOSSIBLE || (depth == 0 && link == LINK_NO_CALL))
			return CHAIN_REFUTED;
		candidate->is_proven |= depth == 0 && link == LINK_PROVEN;
		candidate->doubts += link < LINK_POSSIBLE;
		if (walker.rule->kind == RULE_STACK_SWITCH || walker.rule->way_back)
			return CHAIN_WHOLE;
	}
	return CHAIN_UNFINISHED;
}

// Any call through a pointer further up would pass for the caller, by skipping the frames between.
// So the first chain without doubts ends the search, and a call that is not proven is not taken
// once the true caller may have been passed.
static void scan_range(struct scan *scan, uint64_t start, uint64_t limit)
{
	struct process_view view = scan->origin->view;
	uint64_t word;
	for (uint64_t slot = start; slot < limit && view_load(view, slot, &word);
	     slot += WORD_SIZE) {
		if (!unwind_space_find(view.space, word))
			continue;
		struct candidate candidate = {.slot = slot};
		enum chain chain = follow_chain(scan, &candidate);
		scan->needs_proof |= chain == CHAIN_UNFINISHED;
		if (chain != CHAIN_WHOLE)
			continue;
		if ((candidate.is_proven || !scan->needs_proof) &&
		    (!scan->best.slot || candidate.doubts < scan->best.doubts))
			scan->best = candidate;
		scan->needs_proof |= candidate.is_proven;
		if (candidate.doubts == 0)
			return;
	}
}

// The saved registers and the fixed part of the frame, whose stale content need not be looked at.
static uint64_t least_frame_size(const struct walker *walker)
{
	const struct cfi_row *row = &walker->rule->row;
	struct code_range function;
	if (!view_function(walker->view, walker->address, &function))
		return 0;
	int64_t lowest = -WORD_SIZE;
	for (size_t i = 0; i < row->rule_count; i++)
		if (!row->rules[i].expression && row->rules[i].base == CFI_CFA)
			lowest = MIN(lowest, row->rules[i].offset);
	struct span code =
		view_code(walker->view, function.start, walker->address - function.start, NULL);
	uint64_t size = magnitude(lowest) - WORD_SIZE + arch_reserved_bytes(code);
	return size < MAX_FRAME_SIZE ? size - size % WORD_SIZE : 0;
}

// Anywhere but at the end of a call or a system call, it may be in an epilogue.
static bool has_whole_frame(const struct walker *walker)
{
	char room[LONGEST_CALL];
	uint64_t callee;
	return !walker->was_interrupted ||
	       link_call_target(walker->view, walker->address, &callee) ||
	       arch_is_system_call_before(
		       view_code(walker->view, walker->address - sizeof(room), sizeof(room), room));
}

// A return address within the least size of a frame is stale, unless the frame is being given back.
static uint64_t find_slot(const struct walker *walker, struct unwind_stepper stepper)
{
	uint64_t sp = walker->registers.values[REGISTER_SP], least = least_frame_size(walker);
	struct scan above = {.origin = walker, .stepper = stepper, .steps_left = MAX_STEPS};
	struct scan within = above;
	scan_range(&above, sp + least, sp + MAX_FRAME_SIZE);
	if (above.best.slot && has_whole_frame(walker))
		return above.best.slot;
	scan_range(&within, sp, sp + least);
	if (!above.best.slot)
		return within.best.slot;
	return within.best.slot || within.needs_proof ? 0 : above.best.slot;
}

bool scan_for_register(struct walker *walker, struct unwind_stepper stepper)
{
	walker->view.space->scans++;
	uint64_t slot = find_slot(walker, stepper);
	if (slot)
		assume_slot(walker, slot);
	return slot != 0;
}
