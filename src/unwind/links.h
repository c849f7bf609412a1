// unwind/links.h: checks a link in a chain of calls against the code. A stack is littered with the
// return addresses of calls long over, and this tells them from the live ones.
#pragma once

#include "unwind/process_view.h"

enum link {
	LINK_IMPOSSIBLE, // The call leads elsewhere.
	LINK_NO_CALL,	 // No call precedes the address; only hand-written code returns there.
	LINK_DOUBTFUL,	 // The call leads elsewhere, but a computed jump may have led on.
	LINK_POSSIBLE,	 // The call is through a pointer, or too little is known.
	LINK_PROVEN,
};

// Whether the call before `return_address` led to the function around `callee`, through any PLT
// stubs and tail calls.
enum link link_check(struct process_view view, uint64_t return_address, uint64_t callee);

// Where the call before `return_address` leads, past a PLT stub. False if it does not say.
bool link_call_target(struct process_view view, uint64_t return_address, uint64_t *target_out);
