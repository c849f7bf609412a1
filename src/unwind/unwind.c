#include "unwind/unwind.h"

#include "unwind/scan.h"

enum { MAX_SCANS = 4 };

struct walk {
	struct walker walker;
	unsigned scans;
	size_t depth_at_switch; // The frames up to a runtime's last change of stacks; 0 if there is
				// none.
};

static bool step(struct walk *walk)
{
	struct walker *walker = &walk->walker;
	if (walk->depth_at_switch) {
		enum link link;
		if (!walker_step_checked(walker, &link))
			return false;
		walker->stop = UNWIND_INCONSISTENT;
		return link > LINK_NO_CALL;
	}
	bool has_stepped = walker_step(walker);
	// No check can tell the callers of this moment from those of a later call to the same code.
	if (!walker->has_left_copy || !walker->view.memory->is_changing)
		return has_stepped;
	walker->stop = UNWIND_MOVED_ON;
	return false;
}

static bool advance(struct walk *walk, struct unwind_stepper stepper)
{
	if (step(walk))
		return true;
	return walk->walker.stop == UNWIND_LOST_REGISTER && !walk->depth_at_switch &&
	       walk->scans++ < MAX_SCANS && scan_for_register(&walk->walker, stepper) && step(walk);
}

static bool take_frame(struct walk *walk, struct unwind_stepper stepper, unwind_frame_vec *frames)
{
	struct walker *walker = &walk->walker;
	enum unwind_step step =
		stepper.step ? stepper.step(stepper.context, walker, frames) : UNWIND_STEP_NATIVE;
	if (step != UNWIND_STEP_NATIVE)
		return step == UNWIND_STEP_MOVED;
	vec_push(frames, walker_frame(walker));
	if (walker->rule->kind == RULE_STACK_SWITCH)
		walk->depth_at_switch = frames->len;
	return advance(walk, stepper);
}

enum unwind_stop unwind_with(struct unwind_stepper stepper, struct unwind_space *space,
			     const struct registers *registers, const struct unwind_memory *memory,
			     unwind_frame_vec *frames)
{
	frames->len = 0;
	if (!registers_has(registers, REGISTER_PC))
		return UNWIND_LOST_REGISTER;
	struct walk walk = {0};
	struct walker *walker = &walk.walker;
	if (!walker_start(walker, (struct process_view){space, memory}, registers)) {
		vec_push(frames, walker_frame(walker));
		return walker->stop;
	}
	for (size_t depth = 1; take_frame(&walk, stepper, frames); depth++)
		if (depth == UNWIND_MAX_DEPTH)
			return UNWIND_TOO_DEEP;

	// The thread's own stack ends at the switch. The one before is added only if it is whole.
	if (walker->stop != UNWIND_COMPLETE && walk.depth_at_switch) {
		frames->len = walk.depth_at_switch;
		return UNWIND_COMPLETE;
	}
	return walker->stop;
}

enum unwind_stop unwind(struct unwind_space *space, const struct registers *registers,
			const struct unwind_memory *memory, unwind_frame_vec *frames)
{
	return unwind_with((struct unwind_stepper){0}, space, registers, memory, frames);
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
		[UNWIND_MOVED_ON] = "a thread had run on before all of its stack was read",
		[UNWIND_TOO_DEEP] = "the stack is too deep",
	};
	return texts[stop];
}
