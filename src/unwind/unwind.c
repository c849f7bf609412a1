#include "unwind/unwind.h"

#include "unwind/scan.h"

enum { MAX_SCANS = 4 };

struct walk {
	struct walker walker;
	unsigned scans;
	size_t depth_at_switch; // The frames up to Go's last change of stacks; 0 if there is none.
};

static bool step(struct walk *walk)
{
	struct walker *walker = &walk->walker;
	if (!walk->depth_at_switch && !walker->view.memory->is_changing)
		return walker_step(walker);
	// Whether a step needs checking shows only once it is made.
	struct walker before = *walker;
	if (!walker_step(walker))
		return false;
	if (!walk->depth_at_switch && !walker->has_left_copy)
		return true;
	enum link link = LINK_IMPOSSIBLE;
	walker_step_checked(&before, &link);
	walker->stop = UNWIND_INCONSISTENT;
	return link > LINK_NO_CALL;
}

// A goroutine's stack is read later than the thread's, and may be in another call by then. The C
// function is the first argument there, and must be the one that we have come from.
static bool is_same_cgo_call(struct walker *caller, uint64_t c_address)
{
	uint64_t function;
	caller->stop = UNWIND_INCONSISTENT;
	return !caller->view.memory->is_changing ||
	       (view_load(caller->view, caller->registers.values[REGISTER_SP], &function) &&
		link_check_target(caller->view, function, c_address) > LINK_NO_CALL);
}

static bool advance(struct walk *walk, const unwind_frame_vec *frames)
{
	if (UNLIKELY(walk->walker.rule->kind == FRAME_CGO_CALL) && frames->len > 1)
		return step(walk) &&
		       is_same_cgo_call(&walk->walker, frames->items[frames->len - 2].address);
	if (step(walk))
		return true;
	return walk->walker.stop == UNWIND_LOST_REGISTER && !walk->depth_at_switch &&
	       walk->scans++ < MAX_SCANS && scan_for_register(&walk->walker) && step(walk);
}

enum unwind_stop unwind(struct unwind_space *space, const struct registers *registers,
			const struct unwind_memory *memory, unwind_frame_vec *frames)
{
	frames->len = 0;
	if (!registers_has(registers, REGISTER_PC))
		return UNWIND_LOST_REGISTER;
	struct walk walk = {0};
	struct walker *walker = &walk.walker;
	bool can_go_on = walker_start(walker, (struct process_view){space, memory}, registers);
	do {
		if (frames->len == UNWIND_MAX_DEPTH)
			return UNWIND_TOO_DEEP;
		vec_push(frames, (struct unwind_frame){walker->address, walker->tag});
		if (can_go_on && walker->rule->kind == FRAME_STACK_SWITCH)
			walk.depth_at_switch = frames->len;
	} while (can_go_on && advance(&walk, frames));

	// The thread's own stack ends at the switch. The goroutine's is added only if it is whole.
	if (walker->stop != UNWIND_COMPLETE && walk.depth_at_switch) {
		frames->len = walk.depth_at_switch;
		return UNWIND_COMPLETE;
	}
	return walker->stop;
}

const char *unwind_stop_text(enum unwind_stop stop)
{
	static const char *const texts[UNWIND_STOP_COUNT] = {
		[UNWIND_COMPLETE] = "",
		[UNWIND_OUTSIDE_CODE] = "an address lies outside the known code",
		[UNWIND_NO_TABLE] = "some code has neither unwind tables nor frame pointers",
		[UNWIND_NO_MEMORY] = "not all of the stack could be read",
		[UNWIND_LOST_REGISTER] = "a frame depends on a register that is not known",
		[UNWIND_INCONSISTENT] = "the stack does not agree with the code",
		[UNWIND_TOO_DEEP] = "the stack is too deep",
	};
	return texts[stop];
}
