// The call tree of a wall-clock profiler. A count includes those of the lines indented below it.
//
//	Thread: 812 (worker)
//	0  998 ip=55836432d798
//	  7f13d1d1ac50 clone 964 ip=5f
//	    7f13d2ca6600 start_thread 963 ip=ca
#include "format/dump/native/native_frames.h"
#include "format/dump/readers.h"

struct node {
	size_t indent;
	struct span name; // Empty in the line for the whole thread, which is no frame.
	int64_t count;	  // Less the counts of the callees so far.
	uint32_t location;
};

struct tree {
	struct dump dump;
	VEC(struct node) path; // From the root to the last line.
	struct span thread;
	bool thread_is_stated;	    // By a "Thread:" line, which beats a guess.
	bool has_frameless_samples; // An earlier tree counted more than its top lines.
	size_t overdrawn;	    // Nodes whose callees count more than they do.
};

static void tree_deinit(struct tree *tree)
{
	dump_deinit(&tree->dump);
	vec_deinit(&tree->path);
}

static bool parse_node(struct span line, struct node *node_out)
{
	*node_out = (struct node){.indent = line.len - span_trim_left(line).len};
	line = span_trim(line);
	size_t last = span_find_last_char(line, ' ');
	if (last == NOT_FOUND || !span_starts_with(span_skip(line, last), " ip=") ||
	    span_ends_with(line, "="))
		return false;
	line = span_head(line, last);
	if (!token_take_while(&line, char_is_hex).len || !span_starts_with(line, " "))
		return false;
	last = span_find_last_char(line, ' ');
	node_out->name = span_trim(span_head(line, last));
	return span_to_i64(span_skip(line, last + 1), &node_out->count) && node_out->count >= 0;
}

static bool is_heading(struct span line)
{
	struct node node;
	return span_starts_with(line, "0 ") && parse_node(line, &node) && !node.name.len;
}

// Adds what is left of the last node's count as a sample.
static struct error *leave_node(struct tree *tree)
{
	struct dump *dump = &tree->dump;
	int64_t own = vec_last(&tree->path).count;
	tree->overdrawn += own < 0;
	tree->has_frameless_samples |= own > 0 && tree->path.len == 1;
	if (own > 0) {
		dump->stack.len = dump->labels.len = 0;
		for (size_t i = tree->path.len - 1; i > 0; i--)
			vec_push(&dump->stack, tree->path.items[i].location);
		dump_label(dump, "thread", tree->thread);
		TRY(builder_add_values(&dump->builder, dump_sample(dump), &own));
	}
	tree->path.len--;
	return NULL;
}

static struct error *end_tree(struct tree *tree)
{
	tree->thread_is_stated = tree->thread_is_stated && !tree->path.len;
	skipped_lines_stack_ends(&tree->dump.skipped);
	while (tree->path.len)
		TRY(leave_node(tree));
	return NULL;
}

// What is left of the open nodes' counts may belong to callees that were lost.
static void cut_off(struct tree *tree)
{
	tree->path.len = 0;
	dump_cut_off(&tree->dump);
}

// At the end of the text or of its code block, the top lines have to add up to the thread's count.
static struct error *end_last_tree(struct tree *tree)
{
	if (tree->path.len && tree->path.items[0].count > 0 && !tree->has_frameless_samples)
		cut_off(tree);
	return end_tree(tree);
}

static struct error *add_node(struct tree *tree, struct node node)
{
	if (node.indent <= tree->path.items[0].indent)
		return error_new("the tree has lost its indentation");
	while (vec_last(&tree->path).indent >= node.indent)
		TRY(leave_node(tree));
	int64_t *callers = &vec_last(&tree->path).count;
	*callers = MAX(*callers, 0) - node.count;
	bool is_named = node.name.len && !span_is(node.name, "####");
	node.location = builder_named_frame(&tree->dump.builder,
					    is_named ? node.name : SPAN("[unknown]"), SPAN(""), 0);
	vec_push(&tree->path, node);
	skipped_lines_stack_goes_on(&tree->dump.skipped);
	return NULL;
}

static bool is_bare_word(struct span line)
{
	size_t dot = span_find_last_char(line, '.');
	bool is_file = dot != NOT_FOUND && dot + 1 < line.len && char_is_letter(line.data[dot + 1]);
	return line.len && char_is_alphanumeric(line.data[0]) && !is_file &&
	       !span_contains(line, " ") && !span_contains(line, "\t");
}

// The lines between trees, where `guess` is the last that could be a thread's name.
static struct error *read_text_line(struct tree *tree, struct span line, struct span *guess)
{
	struct span rest = line;
	if (span_strip_prefix(&rest, "Thread:") && token_take_digits(&rest).len) {
		TRY(end_tree(tree));
		if (token_take(&rest, "("))
			tree->thread = span_head(rest, span_find_last_char(rest, ')'));
		else
			tree->thread = span_trim(
				span_skip(span_head(line, line.len - rest.len), strlen("Thread:")));
		tree->thread_is_stated = true;
		return NULL;
	}
	if (is_bare_word(line))
		*guess = line;
	if (line.len && tree->path.len)
		skipped_lines_doubt(&tree->dump.skipped, line);
	return NULL;
}

static bool is_stump(const struct tree *tree)
{
	struct span line = tree->dump.lines.line;
	return tree->path.len && !tree->dump.skipped.doubtful.count && token_take_space(&line) &&
	       token_take_while(&line, char_is_hex).len && (!line.len || line.data[0] == ' ') &&
	       lines_at_last(&tree->dump.lines);
}

static struct error *read_line(struct tree *tree, struct span *guess)
{
	struct span line = tree->dump.lines.line;
	struct node node;
	if (parse_node(line, &node)) {
		if (!is_heading(span_trim(line)) && tree->path.len)
			return add_node(tree, node);
		if (!is_heading(span_trim(line))) {
			skipped_lines_skip(&tree->dump.skipped, line);
			return NULL;
		}
		TRY(end_tree(tree));
		if (!tree->thread_is_stated)
			tree->thread = *guess;
		vec_push(&tree->path, node);
	} else if (is_stump(tree)) {
		size_t indent = line.len - span_trim_left(line).len;
		while (tree->path.len && vec_last(&tree->path).indent >= indent)
			TRY(leave_node(tree));
		cut_off(tree);
	} else if (line_is_fence(span_trim(line))) {
		return end_last_tree(tree);
	} else {
		return read_text_line(tree, span_trim(line), guess);
	}
	return NULL;
}

static struct error *read_call_tree(struct span text, struct profile *profile, struct diag *diag)
{
	CLEANUP(tree_deinit) struct tree tree = {dump_start(text, profile, "samples")};
	struct span guess = SPAN("");
	while (lines_next(&tree.dump.lines))
		TRY(lines_blame(&tree.dump.lines, read_line(&tree, &guess)));
	TRY(end_last_tree(&tree));
	if (tree.overdrawn)
		diag_warn(diag, "%zu lines of the tree count less than their callees together",
			  tree.overdrawn);
	native_frames_mark_printed(profile);
	return dump_finish(&tree.dump, diag);
}

const struct reader call_tree_reader = {
	.name = "a wall-clock call tree",
	.read = read_call_tree,
	.heading = {{" ip="}, is_heading},
};
