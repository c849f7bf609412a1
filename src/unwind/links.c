#include "unwind/links.h"

enum { MAX_FUNCTIONS = 48, MAX_FUNCTION_SIZE = 256 << 10, LONGEST_STUB = 16 };

// Follows a branch through its slot and a PLT stub. Returns false unless it ends up in code.
static bool resolve(struct process_view view, struct branch branch, uint64_t *target_out)
{
	for (int hops = 0; hops < 3; hops++) {
		uint64_t target = branch.target;
		if (branch.kind == BRANCH_NONE || branch.kind == BRANCH_COMPUTED ||
		    (branch.kind == BRANCH_THROUGH_SLOT && !view_load(view, target, &target)) ||
		    !unwind_space_find(view.space, target))
			return false;
		*target_out = target;
		branch = arch_stub_at(view_code(view, target, LONGEST_STUB, NULL), target);
		if (branch.kind == BRANCH_NONE)
			return true;
	}
	return false;
}

bool link_call_target(struct process_view view, uint64_t return_address, uint64_t *target_out)
{
	char room[LONGEST_CALL];
	struct span before = view_code(view, return_address - LONGEST_CALL, LONGEST_CALL, room);
	return resolve(view, arch_call_before(before, return_address), target_out);
}

static bool holds(struct code_range range, uint64_t address)
{
	return address >= range.start && address < range.limit;
}

// A search, breadth first, through the functions that a call can reach by jumps alone.
struct search {
	struct process_view view;
	struct code_range goal;
	struct code_range reached[MAX_FUNCTIONS];
	size_t count;
	enum link link;
};

static void doubt(struct search *search)
{
	search->link = MAX(search->link, LINK_DOUBTFUL);
}

static void reach(struct search *search, struct code_range function)
{
	for (size_t i = 0; i < search->count; i++)
		if (search->reached[i].start == function.start)
			return;
	if (search->count < MAX_FUNCTIONS)
		search->reached[search->count++] = function;
	else
		doubt(search);
}

// Every byte is tried as the start of an instruction. What is no jump seldom hits a function.
static void follow_jumps(struct search *search, struct code_range from)
{
	size_t size = MIN(from.limit - from.start, MAX_FUNCTION_SIZE);
	struct span code = view_code(search->view, from.start, size, NULL);
	for (size_t at = 0; at < code.len && search->link != LINK_PROVEN; at++) {
		struct branch jump = arch_jump_at(span_skip(code, at), from.start + at);
		if (jump.kind == BRANCH_NONE || holds(from, jump.target))
			continue;
		if (jump.kind != BRANCH_DIRECT)
			doubt(search);
		uint64_t target;
		struct code_range function;
		if (!resolve(search->view, jump, &target))
			continue;
		if (target == search->goal.start)
			search->link = LINK_PROVEN;
		else if (holds(search->goal, target)) // The cold part of a function is entered so.
			doubt(search);
		else if (view_function(search->view, target, &function) && function.start == target)
			reach(search, function);
	}
}

static enum link check_target(struct process_view view, uint64_t target, uint64_t callee)
{
	struct code_range goal;
	if (!view_function(view, callee, &goal))
		return LINK_POSSIBLE;
	if (holds(goal, target))
		return LINK_PROVEN;
	struct search search = {.view = view, .goal = goal, .count = 1, .link = LINK_IMPOSSIBLE};
	if (!view_function(view, target, &search.reached[0]))
		return LINK_DOUBTFUL;
	for (size_t i = 0; i < search.count && search.link != LINK_PROVEN; i++)
		follow_jumps(&search, search.reached[i]);
	return search.link;
}

static enum link check(struct process_view view, uint64_t return_address, uint64_t callee)
{
	char room[LONGEST_CALL];
	struct span before = view_code(view, return_address - LONGEST_CALL, LONGEST_CALL, room);
	if (before.len < LONGEST_CALL)
		return LINK_POSSIBLE;
	struct branch call = arch_call_before(before, return_address);
	bool may_be_computed = arch_is_computed_call_before(before);
	bool is_direct = call.kind == BRANCH_DIRECT && unwind_space_find(view.space, call.target);
	if (!is_direct && !may_be_computed)
		return LINK_NO_CALL;

	uint64_t target;
	if (!resolve(view, call, &target))
		return LINK_POSSIBLE;
	enum link link = check_target(view, target, callee);
	// A slot may be a variable, and have changed since the call.
	return is_direct ? link : MAX(link, LINK_POSSIBLE);
}

enum link link_check(struct process_view view, uint64_t return_address, uint64_t callee)
{
	const struct unwind_region *region = unwind_space_find(view.space, return_address - 1);
	if (!region || !region->module) // Generated code changes, so nothing is kept about it.
		return check(view, return_address, callee);
	struct number_map *known = &view.space->checked_links;
	uint64_t key = hash_mix(hash_mix(0, return_address), callee);
	uint32_t link = number_map_get(known, key);
	return link != NO_INDEX
		       ? link
		       : number_map_intern(known, key, check(view, return_address, callee));
}
