// analysis/nodes.h: the things that a report has a row or a box for, such as functions or lines.
// Each location is resolved to its nodes once, so that a stack becomes a path by copying.
#pragma once

#include "analysis/granularity.h"
#include "analysis/names/frame_origin.h"
#include "analysis/path.h"
#include "base/buffer.h"
#include "model/profile.h"

struct node_detail {
	enum granularity granularity;
	bool has_columns;
	bool has_objects; // Functions of different binaries or start lines stay apart.
	bool trims_paths;
	const char *trim_path, *source_path;
};

// What the granularity leaves out is 0.
struct node {
	uint64_t address;
	int64_t line, column, start_line;
	str_id name, file, object;
};

struct node_table {
	const struct profile *profile;
	VEC(struct node) nodes;
	struct step_map steps;

	struct span *names; // By node, made on first use.
	uint8_t *origins;   // By node: 0 until first use.
	struct arena name_bytes;
	struct buffer scratch;
};

// It interns cleaned file names in the view, which must outlive the table and keep its locations.
void node_table_init(struct node_table *table, struct profile *view,
		     const struct node_detail *detail);
void node_table_deinit(struct node_table *table);

// Replaces the content of `path` by the sample's frames, the root first.
static inline void node_table_path(const struct node_table *table, const struct sample *sample,
				   path_vec *path)
{
	step_map_expand(&table->steps, profile_stack(table->profile, sample), sample->depth, path);
}

// The sample must have a frame.
static inline uint32_t node_table_leaf(const struct node_table *table, const struct sample *sample)
{
	uint32_t location = profile_stack(table->profile, sample)[0];
	return step_node(table->steps.steps.items[table->steps.ends.items[location + 1] - 1]);
}

// As reports print it: "ADDRESS FUNCTION FILE:LINE", as far as known. Valid as long as the table.
struct span node_table_name(struct node_table *table, uint32_t index);

enum frame_origin node_table_origin(const struct node_table *table, uint32_t index);

// The place in the path of the frame nearest the leaf that is not the runtime's or the standard
// library's. If all are, it is the nearest that is not the runtime's, or else the leaf.
// A script's frames go before native ones, which then are mostly its interpreter's.
// The path must not be empty.
size_t node_table_first_own_frame(const struct node_table *nodes, const path_vec *path);

// The parts of a name, for a report that joins or escapes them in its own way.
struct node_name_style {
	const char *separator;
	struct span function, file, object; // The last is a base name.
};

void node_add_name(struct buffer *out, const struct node *node,
		   const struct node_name_style *style);
