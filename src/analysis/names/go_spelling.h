// analysis/names/go_spelling.h: Go writes one stack in several ways. A profile spells out the
// shapes of type arguments, where text has "[...]". SIGQUIT prints the compiler's wrappers, and
// each form of a goroutine dump hides other frames of the runtime.
#pragma once

#include "analysis/nodes.h"

// By node: a hash that all spellings of the frame share, or 0 if some forms leave the frame out.
// NULL if no node has another spelling. The caller frees the result.
uint64_t *go_spelling_keys(const struct node_table *nodes, size_t column);
