#include "report/text/stacks.h"

#include <inttypes.h>

#include "analysis/graph/read_ahead.h"
#include "analysis/names/short_paths.h"
#include "analysis/stacks/stack_groups.h"
#include "base/output.h"
#include "base/path.h"
#include "report/legend.h"
#include "report/text/diagnosis.h"

enum { MAX_NAMES_LISTED = 4, MAX_STATES_LISTED = 12, MIN_FOLDER_CUT = 12 };

#define INDENT "      "

struct frame_text {
	struct span whole;
	struct span brief; // With only the last element of the import path and of the file name.
};

struct stacks_writer {
	struct report *report;
	struct buffer *out;
	struct node_table nodes;
	struct stack_groups groups;
	size_t shown;	    // The first so many groups.
	int64_t sum, base;  // Of all groups.
	struct span folder; // What the absolute paths that are shown start with.
	path_vec path;
	struct frame_text *frames; // By node, for those that are shown.
	struct arena frame_bytes;
};

static void stacks_writer_deinit(struct stacks_writer *writer)
{
	stack_groups_deinit(&writer->groups);
	node_table_deinit(&writer->nodes);
	vec_deinit(&writer->path);
	free(writer->frames);
	arena_deinit(&writer->frame_bytes);
}

static void find_path(struct stacks_writer *writer, const struct stack_group *group)
{
	node_table_path(&writer->nodes, &writer->report->view->samples.items[group->sample],
			&writer->path);
}

// By node: its short file name, whose data is not NULL even if it is empty; all zeros if the node
// is in no stack that is shown. The caller frees the result.
static struct span *find_shown_files(struct stacks_writer *writer)
{
	const struct profile *view = writer->report->view;
	AUTO_FREE bool *is_shown = NEW_ARRAY(bool, view->samples.len);
	for (size_t i = 0; i < writer->shown; i++)
		is_shown[writer->groups.groups.items[i].sample] = true;
	struct span *files = NEW_ARRAY(struct span, writer->nodes.nodes.len);
	for (size_t i = 0; i < view->samples.len; i++) {
		if (!is_shown[i])
			continue;
		node_table_path(&writer->nodes, &view->samples.items[i], &writer->path);
		vec_for_each (step, &writer->path) {
			uint32_t node = step_node(*step);
			if (!files[node].data)
				files[node] = short_file(
					profile_text(view, writer->nodes.nodes.items[node].file));
		}
	}
	return files;
}

static struct span find_common_folder(const struct span *files, size_t count)
{
	struct span folder = {0};
	for (size_t i = 0; i < count; i++)
		if (span_starts_with(files[i], "/"))
			folder = common_folder(folder.data ? folder : files[i], files[i]);
	return folder.len >= MIN_FOLDER_CUT ? folder : SPAN("");
}

static struct frame_text name_frame(struct stacks_writer *writer, const struct node *node,
				    struct span file, struct buffer *scratch)
{
	const struct profile *view = writer->report->view;
	struct node_name_style style = {
		.separator = "  ",
		.function = short_function(profile_text(view, node->name)),
		.file = span_skip(file, span_starts_with(file, "/") ? writer->folder.len : 0),
		.object = path_base(profile_text(view, node->object)),
	};
	scratch->len = 0;
	node_add_name(scratch, node, &style);
	size_t whole_len = scratch->len;
	style.function = short_function_without_path(style.function);
	style.file = style.file.len ? path_base(style.file) : style.file;
	node_add_name(scratch, node, &style);
	struct span both = arena_copy(&writer->frame_bytes, buffer_span(scratch));
	return (struct frame_text){span_head(both, whole_len), span_skip(both, whole_len)};
}

// In the nodes' order, which is that of their names in memory.
static void name_frames(struct stacks_writer *writer)
{
	size_t count = writer->nodes.nodes.len;
	AUTO_FREE struct span *files = find_shown_files(writer);
	writer->folder = find_common_folder(files, count);
	writer->frames = NEW_ARRAY(struct frame_text, count);
	CLEANUP(buffer_deinit) struct buffer scratch = {0};
	for (uint32_t i = 0; i < count; i++) {
		if (!files[i].data)
			continue;
		writer->frames[i] =
			name_frame(writer, &writer->nodes.nodes.items[i], files[i], &scratch);
	}
}

static void read_ahead(struct stacks_writer *writer, const struct stack_group *groups, size_t count)
{
	const struct profile *view = writer->report->view;
	for (size_t i = 0; i < count; i++) {
		prefetch(profile_stack(view, &view->samples.items[groups[i].sample]));
		prefetch(&writer->groups.members.items[groups[i].first_member]);
	}
	for (size_t i = 0; i < count; i++) {
		find_path(writer, &groups[i]);
		vec_for_each (step, &writer->path)
			prefetch(writer->frames[step_node(*step)].whole.data);
	}
}

// A lone value that the whole group has needs no count, nor do values that each stand once.
static bool needs_counts(const struct stack_group *group, const tally_vec *tallies)
{
	if (!group)
		return true;
	if (tallies->len > 1)
		return tallies->items->sum != 1 || vec_last(tallies).sum != 1;
	int64_t now = group->base + group->sum;
	return tallies->items->sum != (now ? now : group->base);
}

// As "5 select, 2 running".
static bool add_tally(struct stacks_writer *writer, const struct stack_group *group,
		      const char *key, const char *heading, size_t limit)
{
	CLEANUP(vec_deinit) tally_vec tallies = stack_groups_tally(&writer->groups, group, key);
	for (size_t i = 0; i < MIN(tallies.len, limit); i++) {
		const struct tally *tally = &tallies.items[i];
		buffer_add_string(writer->out, i ? ", " : heading);
		if (needs_counts(group, &tallies)) {
			buffer_add(writer->out, report_value(writer->report, tally->sum));
			buffer_add_char(writer->out, ' ');
		}
		buffer_add(writer->out,
			   short_function(profile_text(writer->report->view, tally->text)));
	}
	if (tallies.len > limit)
		buffer_printf(writer->out, " and %zu more", tallies.len - limit);
	return tallies.len > 0;
}

static void add_wait(struct buffer *out, int64_t seconds)
{
	if (seconds == 0)
		buffer_add_string(out, "under 1 min");
	else if (seconds % 60)
		buffer_printf(out, "%" PRId64 " s", seconds);
	else
		buffer_printf(out, "%" PRId64 " min", seconds / 60);
}

static void add_circumstances(struct stacks_writer *writer, const struct stack_group *group)
{
	struct buffer *out = writer->out;
	bool has_line = add_tally(writer, group, "state", "  state: ", MAX_NAMES_LISTED);
	int64_t shortest, longest;
	if (stack_groups_wait(&writer->groups, group, &shortest, &longest)) {
		buffer_add_string(out, has_line ? "; waiting " : "  waiting ");
		add_wait(out, shortest);
		if (longest > shortest) {
			buffer_add_string(out, " to ");
			add_wait(out, longest);
		}
		has_line = true;
	}
	buffer_add_string(out, has_line ? "\n" : "");
	if (add_tally(writer, group, "created_by", "  created by: ", MAX_NAMES_LISTED))
		buffer_add_char(out, '\n');
	if (add_tally(writer, group, "thread", "  threads: ", MAX_NAMES_LISTED))
		buffer_add_char(out, '\n');
	if (add_tally(writer, group, "lock", "  waits for: ", MAX_NAMES_LISTED)) {
		add_tally(writer, group, "holder", "; held by ", MAX_NAMES_LISTED);
		buffer_add_char(out, '\n');
	}
}

// "75 (13.46%)", or in a diff "+60 (15 -> 75)".
static void add_size(struct stacks_writer *writer, int64_t sum, int64_t base)
{
	struct report *report = writer->report;
	struct buffer *out = writer->out;
	if (!writer->groups.is_diff) {
		buffer_add(out, report_value(report, sum));
		buffer_printf(out, " (%s)", number_percentage(sum, report->total).text);
		return;
	}
	buffer_add(out, report_signed_value(report, sum));
	buffer_add_string(out, " (");
	buffer_add(out, report_value(report, base));
	buffer_add_string(out, " -> ");
	buffer_add(out, report_value(report, base + sum));
	buffer_add_char(out, ')');
}

static void add_frames(struct stacks_writer *writer, size_t own)
{
	struct buffer *out = writer->out;
	const path_vec *path = &writer->path;
	for (size_t i = path->len, in_a_row = 1; i--; in_a_row++) {
		buffer_add_string(out, i == own && path->len > 1 ? "    > " : INDENT);
		if (i == own)
			output_set_style(out, STYLE_OWN_CODE);
		buffer_add(out, writer->frames[step_node(path->items[i])].whole);
		if (i == own)
			output_set_style(out, STYLE_PLAIN);
		buffer_add_char(out, '\n');
		struct repeat repeat = stack_groups_find_repeat(path, i, in_a_row);
		if (!repeat.times)
			continue;
		if (repeat.frames == 1)
			buffer_add_string(out, INDENT "... the frame above");
		else
			buffer_printf(out, INDENT "... the %zu frames above", repeat.frames);
		buffer_printf(out, ", %zu more times\n", repeat.times);
		i -= repeat.frames * repeat.times;
		in_a_row = 0;
	}
}

static void add_group(struct stacks_writer *writer, const struct stack_group *group)
{
	struct buffer *out = writer->out;
	const path_vec *path = &writer->path;
	find_path(writer, group);
	buffer_add_char(out, '\n');
	output_set_style(out, group->is_idle ? STYLE_FAINT : STYLE_STRONG);
	add_size(writer, group->sum, group->base);
	size_t own = path->len ? node_table_first_own_frame(&writer->nodes, path) : 0;
	buffer_add_string(out, path->len ? " in " : " without frames");
	if (path->len)
		buffer_add(out, writer->frames[step_node(path->items[own])].brief);
	size_t threads = stack_groups_count_threads(&writer->groups, group);
	if (threads)
		buffer_printf(out, ", %zu %s", threads, threads == 1 ? "thread" : "threads");
	buffer_add_string(out, group->is_idle ? ", idle" : "");
	output_set_style(out, STYLE_PLAIN);
	buffer_add_char(out, '\n');

	if (group->alarm.key) {
		output_set_style(out, STYLE_ALARM);
		buffer_printf(out, "  %s%s", group->alarm.key, group->alarm.message ? ": " : "");
		buffer_add(out, profile_text(writer->report->view, group->alarm.message));
		output_set_style(out, STYLE_PLAIN);
		buffer_add_char(out, '\n');
	}
	add_circumstances(writer, group);
	add_frames(writer, own);
}

static void add_total(struct stacks_writer *writer)
{
	struct report *report = writer->report;
	struct buffer *out = writer->out;
	size_t count = writer->groups.groups.len;
	buffer_add_string(out, "Total: ");
	if (writer->groups.is_diff || writer->sum != report->total)
		add_size(writer, writer->sum, writer->base);
	else
		buffer_add(out, report_value(report, writer->sum));

	// A count is of something: goroutines, threads, samples.
	if (span_is(report->sample_unit, "count")) {
		buffer_add_char(out, ' ');
		struct span noun = span_is(report->sample_type, "threadcreate")
					   ? SPAN("thread")
					   : report->sample_type;
		buffer_add(out, noun);
		bool is_singular = span_is(noun, "goroutine") || span_is(noun, "thread");
		buffer_add_string(out,
				  is_singular && (writer->sum != 1 || writer->base) ? "s" : "");
	}
	buffer_printf(out, " in %zu %s %s\n", count,
		      writer->groups.is_diff ? "changed" : "distinct",
		      count == 1 ? "stack" : "stacks");
}

static void add_summary(struct stacks_writer *writer)
{
	struct buffer *out = writer->out;
	legend_add(writer->report, out);
	add_total(writer);
	if (!writer->groups.is_diff && writer->groups.groups.len &&
	    vec_last(&writer->groups.groups).sum < 0)
		buffer_add_string(out, "Some values are negative, so these are changes\n");
	if (add_tally(writer, NULL, "state",
		      writer->groups.is_diff ? "States now: " : "States: ", MAX_STATES_LISTED))
		buffer_add_char(out, '\n');
	if (writer->folder.len) {
		buffer_add_string(out, "Paths leave out ");
		buffer_add(out, writer->folder);
		buffer_add_char(out, '\n');
	}
}

struct error *stacks_write(struct report *report, struct buffer *out)
{
	if (report->measure.is_mean)
		return error_new("stacks shows sums, so it does not take mean");
	CLEANUP(stacks_writer_deinit) struct stacks_writer writer = {report, out};
	struct node_detail detail = report_node_detail(report);
	if (detail.granularity == GRANULARITY_DEFAULT)
		detail.granularity = GRANULARITY_LINES;
	node_table_init(&writer.nodes, report->view, &detail);
	stack_groups_init(&writer.groups, &writer.nodes, report->measure.column);
	vec_for_each (sample, &writer.groups.members) {
		int64_t value = profile_values(report->view, *sample)[report->measure.column];
		writer.sum += value;
		if (writer.groups.marks[report->view->samples.items[*sample].label_set] & MARK_BASE)
			writer.base -= value;
	}

	if (writer.base && writer.sum + writer.base && !writer.groups.has_shared_stack)
		diag_warn(
			report->diag,
			"no stack is on both sides, so all show as new or gone; for two builds add "
			"-functions");

	const struct stack_group *groups = writer.groups.groups.items;
	size_t count = writer.groups.groups.len;
	int64_t limit = report->settings.nodecount;
	writer.shown = limit > 0 ? MIN(count, (uint64_t)limit) : count;
	while (report->settings.drop_negative && writer.shown && groups[writer.shown - 1].sum < 0)
		writer.shown--;
	name_frames(&writer);

	add_summary(&writer);
	size_t crashes = MIN(writer.groups.crash_count, writer.shown);
	for (size_t i = 0; i < crashes; i++)
		add_group(&writer, &groups[i]);
	diagnosis_add(out, report, &writer.nodes, &writer.groups.waits);
	for (size_t i = crashes; i < writer.shown; i++) {
		if (i % READ_AHEAD_ROWS == 0)
			read_ahead(&writer, groups + i, MIN(writer.shown - i, READ_AHEAD_ROWS));
		add_group(&writer, &groups[i]);
	}
	if (writer.shown < count) {
		int64_t rest = 0;
		for (size_t i = writer.shown; i < count; i++)
			rest += groups[i].sum;
		buffer_printf(out, "\nLeft out %zu of %zu stacks, which add up to ",
			      count - writer.shown, count);
		buffer_add(out, report_value(report, rest));
		buffer_add_char(out, '\n');
	}
	return NULL;
}
