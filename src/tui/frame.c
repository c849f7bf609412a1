#include "tui/frame.h"

#include "analysis/names/short_paths.h"
#include "base/path.h"

enum { MIN_ROWS = 8, MIN_COLUMNS = 30, COLUMNS_FOR_ALL_TABS = 72, FOOTER_ROWS = 2 };

static struct pen take_row(struct area *area)
{
	area->rows--;
	return (struct pen){area->top++, 0, area->columns};
}

static void draw_tabs(const struct tui *tui, struct pen pen)
{
	bool has_names = pen.end >= COLUMNS_FOR_ALL_TABS;
	for (enum view_index i = 0; i < TAB_COUNT; i++) {
		bool is_shown = i == tui->shown;
		pen_printf(&pen, is_shown ? FILL_CURSOR | BOLD : FILL_BAR, " %d %s%s", i + 1,
			   has_names || is_shown ? tui->views[i].type->name : "",
			   has_names || is_shown ? " " : "");
	}
	pen_write_last(&pen, FILL_BAR, SPAN("? keys "));
	pen_fill(&pen, FILL_BAR);
}

static void draw_liveness(const struct tui *tui, struct pen *pen)
{
	if (tui->has_ended)
		pen_write_last(pen, INK_WARNING | BOLD, SPAN(" ended "));
	else if (tui->is_paused)
		pen_write_last(pen, INK_WARNING | BOLD | REVERSED, SPAN(" paused "));
	else if (tui->live)
		pen_write_last(pen, INK_ACCENT | BOLD, SPAN(" ● live "));
}

// As "cpu 1.2s of 30s  api.pb.gz".
static void draw_status(struct tui *tui, struct pen pen)
{
	struct scene *scene = &tui->scene;
	struct report *report = &scene->report;
	const struct profile *view = report->view;
	draw_liveness(tui, &pen);
	if (!tui->has_scene)
		return;
	CLEANUP(buffer_deinit) struct buffer text = {0};
	int64_t shown = weight_value(scene->shown.total);
	if (scene->is_diff) {
		scene_add_amount(scene, &text, shown, scene->shown.base);
	} else {
		buffer_add(&text, scene_value(scene, shown));
		if (shown != report->total && !report->measure.is_mean && !scene->shows_changes) {
			buffer_add_string(&text, " of ");
			buffer_add(&text, report_value(report, report->total));
		}
	}
	pen_printf(&pen, INK_ACCENT | BOLD, " %.*s ", SPAN_ARG(report->sample_type));
	pen_write(&pen, BOLD, buffer_span(&text));

	text.len = 0;
	if (view->duration_nanos && !scene->is_diff) {
		bool is_whole = !time_ranges_are_set(&tui->at.options.report.times);
		buffer_add_string(&text, tui->live && is_whole ? " in the last " : " in ");
		scale_add_label(&text, scale_automatic(SPAN("ns")), view->duration_nanos);
	}
	pen_write(&pen, INK_PLAIN, buffer_span(&text));
	text.len = 0;
	if (view->base_name)
		buffer_printf(&text, "%s → ", profile_string(view, view->base_name));
	buffer_add(&text, profile_text(view, view->source_name));
	if (view->mappings.len && view->mappings.items->file && !view->base_name)
		buffer_printf(&text, " (%s)",
			      path_base(profile_text(view, view->mappings.items->file)).data);
	pen_repeat(&pen, INK_PLAIN, " ", 3);
	pen_write_tail(&pen, INK_FAINT, buffer_span(&text));
}

// The search and the options that are in force, on a row that is there only if any is.
static void draw_conditions(struct tui *tui, struct area *area)
{
	CLEANUP(buffer_deinit) struct buffer options = {0};
	vec_for_each (option, &options_table) {
		if (!tui_is_option_set(tui, option))
			continue;
		AUTO_FREE char *value = tui_option(tui, option->name);
		bool is_flag = option->type == OPTION_BOOL && strcmp(value, "true") == 0;
		buffer_printf(&options, " %s%s%s ", option->name, is_flag ? "" : "=",
			      is_flag ? "" : value);
	}
	struct scene *scene = &tui->scene;
	if (!options.len && !scene->search.nodes)
		return;
	struct pen pen = take_row(area);
	if (scene->search.nodes) {
		CLEANUP(buffer_deinit) struct buffer found = {0};
		if (scene->found.has_values)
			scene_add_amount(scene, &found, weight_value(scene->found.total),
					 scene->found.base);
		pen_repeat(&pen, INK_PLAIN, " ", 1);
		pen_printf(&pen, FILL_MATCH, "/%s", scene->searched);
		pen_printf(&pen, BOLD, " %s ", found.len ? buffer_string(&found) : "no match");
	}
	pen_write(&pen, INK_ACCENT, buffer_span(&options));
}

// Those of the filters and options have a row. So have the profile's own, until `!` has shown them.
static void draw_warning(const struct tui *tui, struct area *area)
{
	if (!tui->has_scene || tui->shown == VIEW_ABOUT)
		return;
	const struct profile *profile = tui->at.profile, *view = tui->scene.report.view;
	bool has_more = profile_text(view, view->warnings).len >
			profile_text(profile, profile->warnings).len;
	CLEANUP(buffer_deinit) struct buffer warnings = {0};
	view_add_warnings(&tui->scene, &warnings);
	struct span rest = buffer_span(&warnings), shown = {0};
	size_t count = 0;
	// The profile's own have the gravest first.
	for (struct span line; span_next_line(&rest, &line); count++)
		shown = has_more || !count ? line : shown;
	if (!count || (tui->has_read_warnings && !has_more))
		return;
	struct pen pen = take_row(area);
	AUTO_FREE char *more = count > 1 ? memory_printf(" ! shows all %zu ", count)
					 : memory_string(" ! shows it ");
	if (count > 1 || !has_more || pen_measure(shown) >= pen_room(&pen))
		pen_write_last(&pen, INK_FAINT, span_of(more));
	// A file's folder would leave no room for what is wrong with it.
	if (span_starts_with(shown, "/"))
		shown = span_skip(
			shown,
			span_find_last_char(span_head(shown, span_find(shown, SPAN(": "))), '/') +
				1);
	pen_repeat(&pen, INK_PLAIN, " ", 1);
	pen_write(&pen, INK_WARNING, shown);
}

// The whole name of the function under the cursor, and its file.
static void draw_detail(struct tui *tui, struct view *view, struct pen pen)
{
	pen_repeat(&pen, FILL_BAR, " ", 1);
	if (!view->err && view->type->describe)
		view->type->describe(view, tui, &pen);
	uint32_t index = view_chosen_node(view);
	if (index != NO_INDEX) {
		struct node_table *nodes = &view->sheet.scene->nodes;
		const struct node *node = &nodes->nodes.items[index];
		struct span name = node_table_name(nodes, index);
		(node->file ? pen_write_tail : pen_write_name)(&pen, FILL_BAR | BOLD, name);
		vec_for_each (function, &nodes->profile->functions) {
			if (node->file || !node->name || function->name != node->name)
				continue;
			pen_repeat(&pen, FILL_BAR, " ", 2);
			struct span file = short_file(profile_text(nodes->profile, function->file));
			if (file.len && pen_room(&pen) > pen_measure(path_base(file)))
				pen_write_tail(&pen, FILL_BAR, file);
			break;
		}
	}
	pen_fill(&pen, FILL_BAR);
}

// Hints are "KEY meaning", with tabs between them. Those that do not fit are left out.
static void draw_hints(struct pen *pen, const char *hints)
{
	struct span rest = span_of(hints), key, meaning;
	for (struct span hint;
	     span_next_field(&rest, '\t', &hint) && pen_measure(hint) < pen_room(pen);) {
		span_cut(hint, " ", &key, &meaning);
		pen_printf(pen, INK_ACCENT | BOLD, " %.*s ", SPAN_ARG(key));
		pen_write(pen, INK_FAINT, meaning);
		pen_repeat(pen, INK_PLAIN, " ", 1);
	}
}

static void draw_last_row(struct tui *tui, const struct view *view, struct pen pen)
{
	pen.end--; // Some terminals scroll once their last cell is written.
	if (tui->question == ASKS_ACTION) {
		draw_hints(
			&pen,
			"c calls\ts source\tf focus\ti ignore\th hide\tr show from\t/ find\tEsc back");
	} else if (tui->question != ASKS_NOTHING) {
		bool is_search = tui->question == ASKS_SEARCH;
		pen_write(&pen, INK_ACCENT | BOLD, is_search ? SPAN("/") : SPAN(":"));
		pen.end--;
		pen_write_tail(&pen, INK_PLAIN, buffer_span(&tui->typed));
		pen.end++;
		pen_repeat(&pen, REVERSED, " ", 1);
		if (!tui->typed.len)
			pen_write(
				&pen, INK_FAINT,
				is_search
					? SPAN(" a function's name, or a regex")
					: SPAN(" an option, such as focus=parse or lines; Tab completes"));
	} else if (tui->message.len) {
		pen_printf(&pen, tui->is_message_an_error ? INK_ALARM : INK_ACCENT, " %s",
			   buffer_string(&tui->message));
	} else {
		draw_hints(&pen, "q quit");
		if (tui->live && tui->shown < TAB_COUNT)
			draw_hints(&pen, tui->has_ended	  ? "w save"
					 : tui->is_paused ? "Space go on\tw save"
							  : "Space pause\tw save");
		draw_hints(&pen, view->type->hints);
		if (tui->shown < TAB_COUNT)
			draw_hints(
				&pen,
				"/ search\tf filter\tm menu\ts sample type\tI hide idle\tb blame\tu undo\t: option");
	}
}

static void draw_error(const struct error *err, struct area area)
{
	CLEANUP(sheet_clear) struct sheet sheet = {0};
	sheet_add_wrapped(&sheet, INK_PLAIN, span_of(error_message(err)), area.columns - 2);
	for (int i = 0; i < (int)sheet.rows.len && i + 1 < area.rows; i++)
		pen_write(&(struct pen){area.top + i + 1, 2, area.columns}, INK_PLAIN,
			  sheet.rows.items[i].text);
}

void frame_draw(struct tui *tui)
{
	struct area area = terminal_erase();
	if (area.rows < MIN_ROWS || area.columns < MIN_COLUMNS) {
		pen_write(&(struct pen){.end = area.columns}, INK_PLAIN, SPAN("Too small"));
		terminal_show();
		return;
	}
	error_destroy(tui_need_scene(tui)); // The view tells of it.
	draw_tabs(tui, take_row(&area));
	draw_status(tui, take_row(&area));
	draw_conditions(tui, &area);
	draw_warning(tui, &area);
	area.rows -= FOOTER_ROWS;
	if (area.rows != tui->body.rows || area.columns != tui->body.columns)
		tui_rearrange(tui);
	tui->body = area;

	struct view *view = tui_need_view(tui);
	if (view->err)
		draw_error(view->err, area);
	else if (view->type->draw)
		view->type->draw(view, tui, area);
	else
		sheet_draw(&view->sheet, area);
	draw_detail(tui, view, pen_for_row(area, area.rows));
	draw_last_row(tui, view, pen_for_row(area, area.rows + 1));
	terminal_show();
}
