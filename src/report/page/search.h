// report/page/search.h: what the page's search field finds.
#pragma once

#include "analysis/nodes.h"
#include "base/error.h"

// Sets `matches`, by node, for the names that match the text as a regex. One without capitals
// ignores case. A name such as main.(*T).Put is no regex, so those that hold the text match too.
struct error *search_nodes(struct node_table *nodes, const char *text, bool *matches);

// By sample, whether it has a node that matches. The caller frees the result.
bool *search_samples(const struct node_table *nodes, const bool *matches);
