// report/page/page.h: one JSON object for the front end, from the server or in a one-file report.
//
// Its parts refer to functions by number, and it ends with the list of those that they mentioned.
// ui/data/wire.js describes each shape from the reader's side.
#pragma once

#include "codec/json_writer.h"
#include "report/report.h"

struct page {
	struct report *report; // It may be exchanged for one that differs only in its sample type.
	struct node_table nodes;
	struct json_writer json;

	uint32_t *numbers; // By node; NO_INDEX until it is mentioned.
	index_vec mentioned;
};

// Whether values come with what a -diff_base had.
bool page_is_diff(const struct report *report);

// Refuses settings under which the page's numbers would mean nothing.
struct error *page_check(const struct report *report);

// The unit stays when the sample type changes, but counts only for its own kind of value.
void page_drop_foreign_unit(struct report *report);

// Readies a report to be explored, here or in the terminal, and finds its nodes.
void page_init_nodes(struct node_table *nodes, struct report *report);

// Opens the object.
void page_init(struct page *page, struct report *report, struct buffer *out);

// Adds the members "functions" and "places", and closes the object.
void page_finish(struct page *page);

void page_deinit(struct page *page);

// Writes the number of a node, or -1 for NO_INDEX.
void page_mention(struct page *page, uint32_t node);

void page_write_integers(struct page *page, const int64_t *values, size_t count);

// The member "units": each that a value may be shown in, with its size in raw values.
void page_write_units(struct json_writer *json, struct scale scale, double divide_by);

// `range`, unless it is empty, is the tagfocus that selects a value which is a number.
void page_write_label_value(struct page *page, str_id text, int64_t sum, struct span range);

// A node's key, as URLs spell it.
enum { PAGE_KEY_CHARS = 8 };

struct page_key {
	char text[PAGE_KEY_CHARS];
};

struct page_key page_key_of(const struct page *page, uint32_t index);

// The function that a view is about.
struct page_subject {
	const char *pattern;
	const char *key; // Of the row that was chosen, such as one line of the function; or NULL.
};

// Appends the node with the key, if there is one. Else those whose function matches; for one
// without a function its file counts, or its binary.
struct error *page_find_nodes(struct page *page, struct page_subject subject, index_vec *nodes);
