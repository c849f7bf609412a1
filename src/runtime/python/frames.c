#include "runtime/python/frames.h"

// From 3.12, each call from C puts a frame that runs no code on the native stack.
enum { FIRST_ENTRY_ROLE = 3, LAST_ROLE = 4 };

// From 3.14 the low bits of a reference hold flags.
#define REFERENCE_MASK (~UINT64_C(3))

struct chain {
	struct python_heap *python;
	python_frame_vec *frames;
	uint64_t cframe; // In 3.11, the record that each call from C keeps on the native stack.
	size_t anchored; // So many of the frames have their anchors.
};

static void anchor_at(struct chain *chain, uint64_t anchor)
{
	for (; chain->anchored < chain->frames->len; chain->anchored++)
		chain->frames->items[chain->anchored].anchor = anchor;
}

static bool add_frame(struct chain *chain, uint64_t address)
{
	struct python_heap *python = chain->python;
	const struct python_layout *layout = &python->layout;
	const struct python_offsets *at = &layout->at;
	uint64_t role =
		at->frame_role ? heap_number(&python->heap, address + at->frame_role, 1) : 0;
	if (layout->minor >= 12 && role >= FIRST_ENTRY_ROLE) {
		anchor_at(chain, address);
		return role <= LAST_ROLE;
	}
	struct python_frame frame = {
		.code = python_word(python, address + at->frame_code) & REFERENCE_MASK,
		.instruction = python_word(python, address + at->frame_instruction),
	};
	if (at->frame_globals)
		frame.globals = python_word(python, address + at->frame_globals);
	if (at->frame_copy)
		frame.bytecode_copy = heap_number(&python->heap, address + at->frame_copy, 4);
	vec_push(chain->frames, frame);
	if (layout->minor == 11 && role) {
		anchor_at(chain, chain->cframe);
		chain->cframe = python_word(python, chain->cframe + at->cframe_previous);
	}
	return frame.code != 0;
}

enum unwind_stop python_read_frames(struct python_heap *python, uint64_t thread_state,
				    python_frame_vec *frames)
{
	const struct python_offsets *at = &python->layout.at;
	struct chain chain = {python, frames};
	frames->len = 0;
	uint64_t address = python_word(python, thread_state + at->thread_frame);
	if (at->cframe_previous) {
		chain.cframe = address;
		address = python_word(python, chain.cframe + at->cframe_frame);
	}
	for (size_t depth = 0; address; depth++) {
		if (depth == UNWIND_MAX_DEPTH)
			return UNWIND_TOO_DEEP;
		if (!add_frame(&chain, address) ||
		    !heap_read(&python->heap, address + at->frame_previous, &address,
			       sizeof(address)))
			return UNWIND_INCONSISTENT;
	}
	return python->layout.minor < 11 || chain.anchored == frames->len ? UNWIND_COMPLETE
									  : UNWIND_INCONSISTENT;
}
