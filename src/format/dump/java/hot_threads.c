// The hot_threads of Elasticsearch and OpenSearch. It takes ten snapshots of each busy thread, and
// prints the outer frames that several have in common:
//
//	98.0% (490ms out of 500ms) cpu usage by thread 'elasticsearch[node-1][write][T#1]'
//	  7/10 snapshots sharing following 2 elements
//	    app//shop.Cart.weigh(Cart.java:20)
//	    java.base@21.0.2/java.lang.Thread.run(Thread.java:1583)
//	  unique snapshot
#include "format/dump/java/java_frames.h"
#include "format/dump/readers.h"

struct group {
	int64_t snapshots;
	int64_t depth; // 0 if it is not given.
};

static bool parse_group(struct span line, struct group *group_out)
{
	*group_out = (struct group){1};
	return span_is(line, "unique snapshot") ||
	       (span_to_i64(token_take_digits(&line), &group_out->snapshots) &&
		group_out->snapshots <= INT32_MAX && span_strip_prefix(&line, "/") &&
		token_take_digits(&line).len && token_take(&line, "snapshots sharing following") &&
		span_to_i64(token_take_digits(&line), &group_out->depth));
}

static bool is_heading(struct span line)
{
	return parse_group(line, &(struct group){0});
}

static void close_group(struct dump *dump, struct group group)
{
	if (!dump->is_open)
		return;
	if ((int64_t)dump->stack.len < group.depth) {
		dump->skipped.is_cut_off = true;
		dump_mark_incomplete(dump);
	}
	if (!dump->stack.len)
		dump_final_frame(dump, SPAN("[unknown]"), SPAN(""), 0);
	uint32_t sample = dump_sample(dump);
	*profile_values(dump->builder.profile, sample) += group.snapshots;
	dump_discard(dump);
}

static struct error *read_hot_threads(struct span text, struct profile *profile, struct diag *diag)
{
	CLEANUP(dump_deinit) struct dump dump = dump_start(text, profile, "samples");
	struct span node = SPAN(""), thread = SPAN("");
	struct group group = {0}, next;
	while (lines_next(&dump.lines)) {
		struct span line = span_trim(dump.lines.line), name;
		if (parse_group(line, &next)) {
			close_group(&dump, group);
			group = next;
			dump_open(&dump, thread);
			dump_label(&dump, "node", node);
		} else if (span_cut(line, " usage by thread '", &(struct span){0}, &name)) {
			close_group(&dump, group);
			thread = span_head(name, span_find_last_char(name, '\''));
		} else if (span_strip_prefix(&line, ":::")) {
			close_group(&dump, group);
			line = span_skip(span_trim(line), 1); // It opens with "{" or "[".
			node = span_head(line,
					 MIN(span_find_char(line, '}'), span_find_char(line, ']')));
		} else if (java_frames_is_call(line)) {
			java_frames_add(&dump, line);
		} else if (line.len) {
			dump_foreign_line(&dump);
		}
	}
	close_group(&dump, group);
	return dump_finish(&dump, diag);
}

const struct reader hot_threads_reader = {
	.name = "hot_threads",
	.read = read_hot_threads,
	.heading = {{" snapshots sharing ", "unique snapshot"}, is_heading},
};
