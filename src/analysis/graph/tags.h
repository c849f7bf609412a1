// analysis/graph/tags.h: how each vertex's weight divides among labels, for drawing beside it.
#pragma once

#include "analysis/graph/graph.h"
#include "model/units.h"

// Either all the text labels of some samples, or one size that samples with those labels have.
struct tag {
	uint32_t vertex;
	str_id labels; // Sorted "key:value" lines, escaped for DOT; 0 for a size without any.
	str_id size;   // Such as "1.50kB", or 0.
	int64_t bytes; // The first number that gave `size`.
	struct weight flat, cum;
};

struct graph_tags {
	struct strtab *strings; // Those of the tags.
	VEC(struct tag) tags;	// Sorted by vertex.
};

// For the first `count` shown vertices. Only the label "bytes" gives sizes, and `scale` names them.
// A tag with less than `cutoff` is left out.
void graph_tags_init(struct graph_tags *tags, const struct graph *graph, size_t count,
		     struct scale scale, int64_t cutoff);
void graph_tags_deinit(struct graph_tags *tags);

struct tag_list {
	struct tag *items;
	size_t len;
};

struct tag_list graph_tags_of(const struct graph_tags *tags, uint32_t vertex);
