// report/page/parts.h: what the front end's views are drawn from. Each part writes one JSON value.
#pragma once

#include "report/page/page.h"

// What the profile is, its totals, its units and the shares of its labels. Of several
// summaries of one profile, only one need list the sample types.
void page_write_summary(struct page *page, bool lists_types);

// A row for each node, or for the `max_rows` with the largest cum.
struct error *page_write_table(struct page *page, size_t max_rows);

struct page_tree {
	bool is_inverted;
	const char *pivot; // If set, the root is the heaviest function that matches this.
	struct span zoom;  // The keys on the way from the root to the first frame, joined by dots.
	double min_share;  // Of that frame; what is thinner is left out.
	size_t max_frames; // If there are more, the share is raised.
};

// A zoom that leads nowhere is shortened until it leads somewhere.
struct error *page_write_tree(struct page *page, const struct page_tree *wanted);

// The nodes that a search finds, and the total of the samples that have one.
struct error *page_write_search(struct page *page, const char *text);

// The callers and the callees of the matching nodes. It narrows the view to their samples.
struct error *page_write_peek(struct page *page, const char *pattern);

// The groups of equal stacks; with a search, those that it finds.
struct error *page_write_stacks(struct page *page, const char *search, size_t max_groups);

// The lines or the instructions of the functions that the report's pattern matches.
struct error *page_write_source(struct page *page);
struct error *page_write_disassembly(struct page *page);
