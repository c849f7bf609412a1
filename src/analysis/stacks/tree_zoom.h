// analysis/stacks/tree_zoom.h: the part of a call tree that a reader has zoomed to, and searches.
#pragma once

#include "analysis/search.h"
#include "analysis/stacks/call_tree.h"

// As call_tree_build(), but a zoom that leads nowhere is shortened until it leads somewhere.
tree_box_vec tree_zoom_build(struct call_tree_request *request);

// By box: whether the children that were left out hold a match. The caller frees the result.
bool *tree_zoom_find_thin_matches(const struct call_tree_request *request,
				  const tree_box_vec *boxes, const struct search *search);
