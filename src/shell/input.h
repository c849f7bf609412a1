// shell/input.h: prompts for lines: through the editor at a terminal, else plainly.
#pragma once

#include "shell/editor.h"

struct input {
	struct editor *editor; // Or NULL.
	struct buffer line;
	bool has_ended;
};

// From here on, Ctrl-C at a terminal drops the line being typed, and ends nothing.
void input_init(struct input *input, const struct profile *profile, struct diag *diag);
void input_deinit(struct input *input);

// Replaces `line` by the next one, or sets `has_ended`.
struct error *input_read(struct input *input);
