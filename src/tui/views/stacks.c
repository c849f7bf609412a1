// Equal stacks as groups, below what the wait graph says of deadlocks and locks.
#include <inttypes.h>

#include "analysis/names/short_paths.h"
#include "analysis/node_key.h"
#include "analysis/stacks/stack_groups.h"
#include "base/clock.h"
#include "report/text/diagnosis.h"
#include "tui/state.h"

enum { GROUPS_PER_PAGE = 200, MAX_TALLIES = 4, FRAME_INDENT = 4, MORE_ID = 1 };

struct stacks {
	struct scene scene;
	struct stack_groups groups;
	size_t more_pages;
	bool is_folded; // A row for each group.
};

static struct error *build(struct view *view, struct tui *tui)
{
	static const struct report_type type = {"stacks", .tells_sides_apart = true,
						.keeps_holder_stacks = true};
	struct stacks *stacks = view->own;
	struct scene *scene = view->sheet.scene = &stacks->scene;
	TRY(scene_init(scene, &tui->session, &tui->at, &type, "", GRANULARITY_LINES));
	if (scene->report.measure.is_mean)
		return error_new("mean: stacks are shown with sums only");
	stack_groups_init(&stacks->groups, &scene->nodes, scene->report.measure.column);
	return stacks->groups.groups.len
		       ? NULL
		       : error_new(scene->shown.has_values ? "No stack has changed" : "No samples");
}

static void clear(struct view *view)
{
	struct stacks *stacks = view->own;
	stack_groups_deinit(&stacks->groups);
	scene_deinit(&stacks->scene);
}

// As "5 select, 2 running". A lone value needs no number.
static void add_tally(struct stacks *stacks, const struct stack_group *group, const char *key,
		      const char *heading, struct buffer *out)
{
	CLEANUP(vec_deinit) tally_vec tallies = stack_groups_tally(&stacks->groups, group, key);
	for (size_t i = 0; i < MIN(tallies.len, MAX_TALLIES); i++) {
		buffer_printf(out, "%s%s", i ? ", " : out->len ? " · " : "", i ? "" : heading);
		if (tallies.len > 1 && tallies.items->sum > 1) {
			buffer_add(out, report_value(&stacks->scene.report, tallies.items[i].sum));
			buffer_add_char(out, ' ');
		}
		buffer_add(out, short_function(profile_text(stacks->scene.report.view,
							    tallies.items[i].text)));
	}
	if (tallies.len > MAX_TALLIES)
		buffer_printf(out, " and %zu more", tallies.len - MAX_TALLIES);
}

static void add_circumstances(struct stacks *stacks, const struct stack_group *group,
			      struct buffer *out)
{
	size_t threads = stack_groups_count_threads(&stacks->groups, group);
	if (threads > 1)
		buffer_printf(out, "%zu threads", threads);
	add_tally(stacks, group, "state", "", out);
	int64_t shortest, longest;
	if (stack_groups_wait(&stacks->groups, group, &shortest, &longest)) {
		buffer_printf(out, "%swaiting %s", out->len ? " · " : "",
			      shortest < longest ? "up to " : "");
		number_add_duration(out, MIN(longest, INT32_MAX) * NANOS_PER_SECOND);
	}
	if (group->is_idle)
		buffer_printf(out, "%sidle", out->len ? " · " : "");
	add_tally(stacks, group, LOCK_LABEL_KEY, "lock ", out);
	add_tally(stacks, group, HOLDER_LABEL_KEY, "held by ", out);
	add_tally(stacks, group, "created_by", "created by ", out);
	add_tally(stacks, group, "thread", "threads: ", out);
}

// Its function is the text, and its place the note.
static void add_frame(struct sheet *sheet, struct row row)
{
	struct node_table *nodes = &sheet->scene->nodes;
	const struct node *node = &nodes->nodes.items[row.node];
	CLEANUP(buffer_deinit) struct buffer place = {0};
	if (node->name && node->file)
		buffer_add(&place, short_file(profile_text(nodes->profile, node->file)));
	if (place.len && node->line)
		buffer_printf(&place, ":%" PRId64, node->line);
	row.text = node->name ? short_function(profile_text(nodes->profile, node->name))
			      : node_table_name(nodes, row.node);
	row.note = buffer_span(&place);
	row.is_name = true;
	row.is_match = scene_matches(sheet->scene, row.node);
	sheet_add(sheet, row);
}

static void add_frames(struct sheet *sheet, const path_vec *path, size_t own, struct row group)
{
	for (size_t i = path->len, in_a_row = 1; i--; in_a_row++) {
		uint32_t node = step_node(path->items[i]);
		bool is_own = node_table_origin(&sheet->scene->nodes, node) == ORIGIN_PROGRAM;
		add_frame(sheet, (struct row){.mark = i == own ? SPAN("› ") : SPAN("  "),
					      .look = i == own ? INK_ACCENT
						      : is_own ? INK_PLAIN
							       : INK_FAINT,
					      .indent = FRAME_INDENT - 2,
					      .node = node,
					      .id = group.id + i + 1,
					      .item = group.id});
		struct repeat repeat = stack_groups_find_repeat(path, i, in_a_row);
		if (!repeat.times)
			continue;
		AUTO_FREE char *text = memory_printf("… the last %zu, %zu more times",
						     repeat.frames, repeat.times);
		sheet_add(sheet, (struct row){.text = span_of(text),
					      .look = INK_FAINT,
					      .indent = FRAME_INDENT,
					      .node = NO_INDEX,
					      .item = group.id});
		i -= repeat.frames * repeat.times;
		in_a_row = 0;
	}
	sheet_add_line(sheet, INK_PLAIN, SPAN(""));
}

static void add_group(struct view *view, const struct stack_group *group, int columns)
{
	struct stacks *stacks = view->own;
	struct scene *scene = &stacks->scene;
	CLEANUP(vec_deinit) path_vec path = {0};
	node_table_path(&scene->nodes, &scene->report.view->samples.items[group->sample], &path);
	size_t own = path.len ? node_table_first_own_frame(&scene->nodes, &path) : 0;
	CLEANUP(buffer_deinit) struct buffer numbers = {0};
	CLEANUP(buffer_deinit) struct buffer text = {0};
	if (stacks->is_folded) {
		scene_add_columns(scene, &numbers, group->sum);
	} else {
		buffer_add_char(&numbers, ' ');
		scene_add_amount(scene, &numbers, group->sum, group->base);
	}
	struct row title = {.numbers = buffer_span(&numbers),
			    .number_look = scene_ink(scene, group->sum) | BOLD,
			    .look = (group->alarm.key ? INK_ALARM : INK_PLAIN) |
				    (stacks->is_folded ? 0 : BOLD),
			    .has_bar = stacks->is_folded,
			    .bar = scene_fraction(scene, group->sum),
			    .text = SPAN("without frames"),
			    .node = path.len ? step_node(path.items[own]) : NO_INDEX};
	vec_for_each (step, &path)
		title.id = hash_mix(title.id, node_key(&scene->nodes, step_node(*step)));
	title.item = title.id;
	(path.len ? add_frame : sheet_add)(&view->sheet, title);
	if (stacks->is_folded)
		return;

	if (group->alarm.key && group->alarm.message) {
		buffer_printf(&text, "%s: ", group->alarm.key);
		buffer_add(&text, profile_text(scene->report.view, group->alarm.message));
		sheet_add_wrapped(&view->sheet, INK_ALARM, buffer_span(&text), columns);
		text.len = 0;
	}
	add_circumstances(stacks, group, &text);
	AUTO_FREE char *line = memory_printf("  %s", buffer_string(&text));
	size_t first = view->sheet.rows.len;
	if (text.len)
		sheet_add_wrapped(&view->sheet, INK_WARNING, span_of(line), columns);
	for (size_t i = first; i < view->sheet.rows.len; i++)
		view->sheet.rows.items[i].item = title.id;
	add_frames(&view->sheet, &path, own, title);
}

static void add_diagnosis(struct view *view, int columns)
{
	struct stacks *stacks = view->own;
	CLEANUP(buffer_deinit) struct buffer text = {0};
	diagnosis_add(&text, &stacks->scene.report, &stacks->scene.nodes, &stacks->groups.waits);
	struct span rest = span_trim(buffer_span(&text));
	size_t deadlocks = stacks->groups.waits.deadlocks.len;
	CLEANUP(vec_deinit) index_vec places = diagnosis_places(&stacks->groups.waits);
	size_t place = 0, wait_row = 0;
	for (struct span line; span_next_line(&rest, &line);) {
		deadlocks -= deadlocks && !line.len;
		bool is_place = diagnosis_is_place(line) && place < places.len;
		wait_row = is_place ? wait_row : view->sheet.rows.len;
		sheet_add_wrapped(&view->sheet,
				  is_place			? INK_ACCENT
				  : span_starts_with(line, " ") ? INK_PLAIN
				  : deadlocks			? INK_ALARM | BOLD
								: BOLD,
				  line.len ? line : SPAN("\n"), columns);
		for (size_t i = wait_row; is_place && i < view->sheet.rows.len; i++)
			view->sheet.rows.items[i].node = places.items[place];
		place += is_place;
	}
	if (text.len)
		sheet_add_line(&view->sheet, INK_PLAIN, SPAN(""));
}

static bool is_listed(const struct scene *scene, const struct stack_group *group)
{
	return (!scene->search.samples || scene->search.samples[group->sample]) &&
	       (!scene->report.settings.drop_negative || group->sum > 0);
}

static struct error *arrange(struct view *view, struct tui *tui)
{
	struct stacks *stacks = view->own;
	struct scene *scene = &stacks->scene;
	scene_search(scene, buffer_string(&tui->search));
	size_t count = 0, limit = (stacks->more_pages + 1) * GROUPS_PER_PAGE;
	for (size_t i = 0; i <= stacks->groups.groups.len; i++) {
		if (i == stacks->groups.crash_count)
			add_diagnosis(view, tui->body.columns);
		const struct stack_group *group = &stacks->groups.groups.items[i];
		if (i < stacks->groups.groups.len && is_listed(scene, group) && count++ < limit)
			add_group(view, group, tui->body.columns);
	}
	AUTO_FREE char *more = memory_printf("%zu more stacks; Enter lists some", count - limit);
	if (count > limit)
		sheet_add(&view->sheet, (struct row){.mark = SPAN("… "),
						     .text = span_of(more),
						     .look = INK_FAINT,
						     .node = NO_INDEX,
						     .item = MORE_ID});
	AUTO_FREE char *heading =
		memory_printf(" %zu %s %s", count, scene->is_diff ? "changed" : "distinct",
			      count == 1 ? "stack" : "stacks");
	view->sheet.heading = arena_copy(&view->sheet.texts, span_of(heading));
	sheet_finish(&view->sheet, view->sheet.scroll.cursor);
	return NULL;
}

static bool press(struct view *view, struct tui *tui, int key)
{
	struct stacks *stacks = view->own;
	const struct row *row = sheet_row(&view->sheet);
	struct subject subject;
	if (row && (key == PRESS_LEFT || key == PRESS_RIGHT)) {
		stacks->is_folded = key == PRESS_LEFT;
		view->sheet.scroll.id = row->item; // That of its group's first row.
		view->is_arranged = false;
	} else if (key == PRESS_ENTER && row && row->item == MORE_ID) {
		stacks->more_pages++;
		view->is_arranged = false;
	} else if (key == PRESS_ENTER && tui_pick(tui, &subject)) {
		tui_push_subject(tui, subject);
		tui_show(tui, VIEW_SOURCE);
	} else {
		return false;
	}
	return true;
}

const struct view_type stacks_view = {
	"Stacks",	"←→ fold all\tEnter source", sizeof(struct stacks),
	.build = build, .arrange = arrange,	     .clear = clear,
	.press = press,
};
