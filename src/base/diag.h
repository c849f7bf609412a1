// base/diag.h: messages for the user that do not end the work. The front end picks where they go.
// One thread uses a diag at a time: a worker keeps its own, and they are forwarded in order.
#pragma once

#include <stdio.h>

#include "base/buffer.h"
#include "base/error.h"

struct diag {
	FILE *stream;	     // NULL keeps the messages in `kept`, a line each.
	const char *subject; // If set, each warning starts with it: the name of a source, say.
	struct buffer kept;
	struct buffer *warnings; // If set, it also gets the text of each warning, a line each.
	// The same, and those in `kept`, with numbers but no quoted text: fit to be passed on.
	struct buffer kinds;
	bool shows_progress; // A progress line is on the terminal now.
};

void diag_deinit(struct diag *diag);

// What is going on: "Saved profile in ...".
PRINTF(2, 3) void diag_note(struct diag *diag, const char *format, ...);

// Something that the user should know before trusting the result. Text from the input, a path
// or a URL must come through a %s, and the rest of the format should make sense without it.
PRINTF(2, 3) void diag_warn(struct diag *diag, const char *format, ...);

// For the front ends: reports a failure, and destroys it.
void diag_fail(struct diag *diag, struct error *err);

// Moves the messages that `from` has kept to `to`.
void diag_forward(struct diag *from, struct diag *to);

// Redraws one line, on a terminal only. `done` runs from 0 to 1; below 0 there is no bar.
PRINTF(3, 4) void diag_progress(struct diag *diag, double done, const char *format, ...);
void diag_progress_end(struct diag *diag);
