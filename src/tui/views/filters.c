// The panel of the options in force, the sample types, and each label's values.
#include "analysis/label_totals.h"
#include "tui/state.h"

enum { FIRST_VALUES = 8, MAX_VALUES = 1000 };

// What Enter does with a row.
struct action {
	enum { ACT_RESET, ACT_CHOOSE_TYPE, ACT_SPLIT, ACT_KEEP, ACT_UNFOLD } kind;
	const char *text; // In the sheet's arena.
};

struct panel {
	label_total_vec totals;
	VEC(struct action) actions; // A row's item is its place here, plus one.
	uint64_t unfolded;	    // The hash of the key that shows all its values.
};

static struct error *build(struct view *view, struct tui *tui)
{
	struct report *report = &tui->scene.report;
	((struct panel *)view->own)->totals = label_totals_count(
		report->view, report->measure, &report->label_units, SPAN("auto"));
	return NULL;
}

static void clear(struct view *view)
{
	struct panel *panel = view->own;
	vec_deinit(&panel->totals);
	vec_deinit(&panel->actions);
}

static void add_row(struct view *view, struct row row, unsigned kind, struct span text)
{
	struct panel *panel = view->own;
	vec_push(&panel->actions, {kind, arena_copy(&view->sheet.texts, text).data});
	row.node = NO_INDEX;
	row.item = panel->actions.len;
	row.id = hash_mix(hash_bytes(text.data, text.len), kind);
	sheet_add(&view->sheet, row);
}

static void add_options(struct view *view, struct tui *tui)
{
	vec_for_each (option, &options_table) {
		if (!tui_is_option_set(tui, option))
			continue;
		if (!view->sheet.rows.len)
			sheet_add_line(&view->sheet, BOLD, SPAN("In force"));
		AUTO_FREE char *value = tui_option(tui, option->name);
		AUTO_FREE char *text = memory_printf("%s=%s", option->name, value);
		add_row(view, (struct row){.text = span_of(text), .look = INK_ACCENT, .indent = 2},
			ACT_RESET, span_of(option->name));
	}
}

static void add_types(struct view *view, const struct report *report)
{
	const struct profile *profile = report->view;
	if (profile->sample_types.len < 2)
		return;
	sheet_add_line(&view->sheet, BOLD, SPAN("Sample type"));
	for (size_t i = 0; i < profile->sample_types.len; i++) {
		AUTO_FREE char *number = memory_printf("%zu", i);
		struct row row = {
			.mark = i == report->measure.column ? SPAN("● ") : SPAN("  "),
			.text = profile_text(profile, profile->sample_types.items[i].type),
			.indent = 2};
		add_row(view, row, ACT_CHOOSE_TYPE, span_of(number));
	}
}

static void add_value(struct view *view, struct tui *tui, const struct label_total *total)
{
	struct scene *scene = &tui->scene;
	const struct profile *profile = scene->report.view;
	CLEANUP(buffer_deinit) struct buffer test = {0};
	CLEANUP(buffer_deinit) struct buffer numbers = {0};
	if (total->is_number) {
		label_total_add_range(profile, &scene->report.label_units, total, &test);
	} else {
		buffer_add_char(&test, '^');
		subject_add_escaped(&test, profile_text(profile, total->key));
		buffer_add_char(&test, ':');
		subject_add_escaped(&test, profile_text(profile, total->value));
		buffer_add_char(&test, '$');
	}
	int64_t value = weight_value(total->weight);
	scene_add_columns(scene, &numbers, value);
	struct row row = {
		.numbers = buffer_span(&numbers),
		.mark = tui_has_part(tui, "tagfocus", buffer_span(&test)) ? SPAN("● ") : SPAN("  "),
		.text = profile_text(profile, total->value),
		.number_look = scene_ink(scene, value),
		.has_bar = !scene->report.measure.is_mean,
		.bar = scene_fraction(scene, value),
	};
	add_row(view, row, ACT_KEEP, buffer_span(&test));
}

static void add_label(struct view *view, struct tui *tui, const struct label_total *totals,
		      size_t count)
{
	const struct panel *panel = view->own;
	struct span key = profile_text(tui->scene.report.view, totals->key);
	if (span_is(key, BASE_LABEL_KEY) || span_starts_with(key, TABLE_LABEL_KEY))
		return;
	struct row title = {.text = key,
			    .look = BOLD,
			    .note = tui_has_part(tui, "tagroot", key) ? SPAN("starts each stack")
								      : SPAN("")};
	add_row(view, title, ACT_SPLIT, key);
	bool is_unfolded =
		panel->unfolded == hash_bytes(key.data, key.len) || count == FIRST_VALUES + 1;
	size_t shown = MIN(count, is_unfolded ? MAX_VALUES : FIRST_VALUES);
	for (size_t i = 0; i < shown; i++)
		add_value(view, tui, &totals[i]);
	AUTO_FREE char *more = memory_printf("%zu more", count - shown);
	if (shown < count)
		add_row(view,
			(struct row){.mark = SPAN("… "),
				     .text = span_of(more),
				     .look = INK_FAINT,
				     .indent = 2},
			ACT_UNFOLD, key);
}

static struct error *arrange(struct view *view, struct tui *tui)
{
	struct panel *panel = view->own;
	panel->actions.len = 0;
	add_options(view, tui);
	add_types(view, &tui->scene.report);
	const struct label_total *totals = panel->totals.items;
	for (size_t first = 0, end = 0; first < panel->totals.len; first = end) {
		while (end < panel->totals.len && totals[end].key == totals[first].key)
			end++;
		add_label(view, tui, totals + first, end - first);
	}
	if (!panel->totals.len)
		sheet_add_line(&view->sheet, INK_FAINT, SPAN("These samples have no labels"));
	sheet_finish(&view->sheet, view->sheet.scroll.cursor);
	return NULL;
}

static const struct action *chosen_action(const struct view *view)
{
	const struct row *row = sheet_row(&view->sheet);
	return row && row->item ? &((struct panel *)view->own)->actions.items[row->item - 1] : NULL;
}

static void describe(struct view *view, UNUSED struct tui *tui, struct pen *pen)
{
	static const char *const meanings[] = {
		[ACT_RESET] = "Enter removes it",
		[ACT_CHOOSE_TYPE] = "Enter shows this sample type",
		[ACT_SPLIT] = "Enter starts each stack with this label's value",
		[ACT_KEEP] = "Enter keeps only these samples, and - leaves them out",
		[ACT_UNFOLD] = "Enter lists them",
	};
	const struct action *action = chosen_action(view);
	pen_write(pen, FILL_BAR, span_of(action ? meanings[action->kind] : ""));
}

static bool press(struct view *view, struct tui *tui, int key)
{
	const struct action *action = chosen_action(view);
	if (!action || (key != PRESS_ENTER && (key != '-' || action->kind != ACT_KEEP)))
		return false;
	AUTO_FREE char *text = memory_string(action->text); // A change drops the rows.
	view->sheet.scroll.id = sheet_row(&view->sheet)->id;
	switch (action->kind) {
	case ACT_RESET:
		tui_reset_option(tui, text);
		break;
	case ACT_CHOOSE_TYPE:
		tui_set_option(tui, "sample_index", text);
		break;
	case ACT_SPLIT:
		zoom_reset(&tui->zoom);
		tui_toggle_part(tui, "tagroot", span_of(text));
		break;
	case ACT_KEEP:
		tui_toggle_part(tui, key == '-' ? "tagignore" : "tagfocus", span_of(text));
		break;
	case ACT_UNFOLD:
		((struct panel *)view->own)->unfolded = hash_bytes(text, strlen(text));
		view->is_arranged = false;
		break;
	}
	return true;
}

const struct view_type filters_view = {
	"Filters",
	"Enter choose\t- leave out\t: option\tu undo\tEsc back",
	sizeof(struct panel),
	.build = build,
	.arrange = arrange,
	.clear = clear,
	.describe = describe,
	.press = press,
};
