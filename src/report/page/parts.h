// report/page/parts.h: what the front end's views are drawn from. Each part writes one JSON value.
#pragma once

#include "report/page/page.h"

// What the profile is, its totals, its units and the shares of its labels. Of several
// summaries of one profile, only one need list the sample types.
void page_write_summary(struct page *page, bool lists_types);

// A row for each node, or for the `max_rows` with the largest cum.
struct error *page_write_table(struct page *page, size_t max_rows);

struct page_tree_request {
	bool is_inverted;
	struct page_subject pivot; // If it has a pattern, the root is its heaviest node.
	struct span zoom; // The keys on the way from the root to the first frame, joined by dots.
	size_t first_child, child_limit; // A page of that frame's children, as in call_tree.h.
	double min_share;		 // Of that frame; what is thinner is left out.
	size_t max_frames;		 // If there are more, the share is raised.
};

// It serves any page whose report has the same view and settings, also in several threads.
struct page_tree;

// A zoom that leads nowhere is shortened until it leads somewhere. The caller owns the result.
struct error *page_tree_build(struct page *page, const struct page_tree_request *wanted,
			      struct page_tree **tree_out);

// Destroying NULL does nothing.
void page_tree_destroy(struct page_tree *tree);

static inline void page_tree_destroyp(struct page_tree **tree)
{
	page_tree_destroy(*tree);
}

void page_write_tree(struct page *page, const struct page_tree *tree);

// The places, among the frames of that tree, of those whose thin children hold a match.
struct error *page_write_thin_matches(struct page *page, const struct page_tree *tree,
				      const char *text);

// The members "files" and "filesOf", by which a one-file report searches as the server does: for
// each function that was mentioned, the source files and binaries of its frames.
void page_write_searched_files(struct page *page);

// The nodes that a search finds, and the total of the samples that have one.
struct error *page_write_search(struct page *page, const char *text);

// The callers and the callees of the matching nodes. It narrows the view to their samples.
struct error *page_write_peek(struct page *page, struct page_subject subject);

// The groups of equal stacks; with a search, those that it finds.
struct error *page_write_stacks(struct page *page, const char *text, size_t max_groups);

// Each sample's stack and labels, which intervals refer to by number.
void page_write_samples(struct page *page);

// The axis, the threads with their intervals, and each way to group them in lanes.
// The view must have times.
void page_write_times(struct page *page);

void page_write_intervals(struct page *page, const interval_vec *intervals);

// The lines or the instructions of the functions that the report's pattern matches.
struct error *page_write_source(struct page *page);
struct error *page_write_disassembly(struct page *page);
