// format/dump/go/go_frames.h: the two lines of a frame in a Go traceback.
//
//	main.(*Store).Get(0xc000012345, {0x4b1f20, 0x3})
//		/src/shop/store.go:27 +0x1e
//
// A large dump repeats a few thousand frames millions of times. So each is parsed once, and
// remembers its last caller: mostly, comparing the text with that is all the work there is.
#pragma once

#include "format/text/lines.h"
#include "model/builder.h"

// The name in the first line, or the empty span if it is no call. The line comes trimmed.
struct span go_frames_name(struct span line);

// Whether it is the second line. The line comes trimmed.
bool go_frames_is_place(struct span line);

struct go_frame {
	struct span call;  // The first line, up to its arguments.
	struct span place; // The second line, without the stack pointers that may end it.
	uint32_t location;
	uint32_t callers[2]; // The frames that last came next, or NO_INDEX.
};

// All zeros is empty.
struct go_frames {
	VEC(struct go_frame) known;
	struct hash_index index;
	struct arena texts; // Copies lie close together, where the originals are all over the dump.
};

void go_frames_deinit(struct go_frames *frames);

// Takes all the regular frames that come next, and appends their locations to the stack.
void go_frames_take(struct go_frames *frames, struct lines *lines, struct builder *builder,
		    index_vec *stack);

// The location of a frame whose lines were found apart.
uint32_t go_frames_location(struct builder *builder, struct span name, struct span place);
