// format/frame_tree.h: a call tree with weights, on its way to being a profile's samples.
#pragma once

#include "base/diag.h"
#include "model/builder.h"

enum { FRAME_TREE_WEIGHTS = 3 };

struct frame_node {
	uint32_t parent;   // Or NO_INDEX. It may come later in the tree.
	uint32_t location; // NO_INDEX if the node is no frame.
	uint32_t label_set;
	uint32_t sample; // Set by frame_tree_add_samples(); NO_INDEX if the node has no weight.
	// Its own, by sample type. They have room for fractions, and for all 64 bits of a count.
	long double weights[FRAME_TREE_WEIGHTS];
};

typedef VEC(struct frame_node) frame_tree;

// Adds a sample for each node that has a weight.
struct error *frame_tree_add_samples(frame_tree *tree, struct builder *builder);

// That a thread was at a node, in nanoseconds from any origin.
struct frame_stay {
	double from, until;
	uint32_t node;
};

typedef VEC(struct frame_stay) frame_stay_vec;

// After the above, gives the profile its times, unless they are out of bounds. A resolution of 0
// stands for the shortest stay.
void frame_tree_add_times(const frame_tree *tree, const frame_stay_vec *stays, double resolution,
			  struct profile *profile);
