// shell/editor.h: reads lines at a terminal, with editing, history and completion, through libedit.
#pragma once

#include "base/diag.h"
#include "model/profile.h"

struct editor;

// NULL unless input and messages are on a terminal that can do it. The arguments must outlive it.
struct editor *editor_create(const char *prompt, const struct profile *profile, struct diag *diag);

// Destroying NULL does nothing.
void editor_destroy(struct editor *editor);

// Appends the next line. Returns false at the end of input, and after Ctrl-C: during a search,
// libedit cannot tell them apart.
bool editor_read(struct editor *editor, struct buffer *line);
