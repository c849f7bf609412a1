#include "runtime/python/foothold.h"

static uint64_t root_code(const python_frame_vec *frames)
{
	return frames->items[0].anchor ? 0 : vec_last(frames).code;
}

void python_foothold_learn(struct python_foothold *foothold, const struct python_splicer *splicer,
			   const python_frame_vec *frames, uint64_t pthread,
			   const struct stack *stack)
{
	uint64_t anchor = frames->items[0].anchor;
	// The leaf may be building its frame.
	for (size_t i = 1; i + 1 < stack->frames.len; i++) {
		const struct unwind_frame *frame = &stack->frames.items[i];
		if (python_splicer_is_loop(splicer, frame) &&
		    (!anchor || (anchor >= frame->sp && anchor < frame[1].sp)))
			*foothold = (struct python_foothold){
				frame->address, (anchor ? anchor : pthread) - frame->sp,
				root_code(frames)};
	}
}

bool python_foothold_registers(struct python_foothold foothold, const python_frame_vec *frames,
			       uint64_t pthread, struct registers *registers_out)
{
	uint64_t anchor = frames->items[0].anchor;
	*registers_out = (struct registers){0};
	registers_set(registers_out, REGISTER_PC, foothold.pc);
	registers_set(registers_out, REGISTER_SP, (anchor ? anchor : pthread) - foothold.distance);
	return foothold.pc && foothold.root_code == root_code(frames);
}
